"""Small files that stand for huge ones are refused, quickly and in little memory."""

import gzip
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

import multiplexwalk as mw
from multiplexwalk.runtime import memory

linux = pytest.mark.skipif(not psutil.LINUX, reason="needs Linux's limits")


def refusal(call, headroom=2**30):
    """The error of a call in a process that may take only that much more memory."""
    script = f"""
import resource, psutil, numpy, pyarrow, multiplexwalk as mw
mw.read_table, mw.fusion.run, numpy.ones((300, 300)) @ numpy.ones((300, 300))
pyarrow.allocate_buffer(1)  # its allocator reserves a GiB at first use, if that fits
limit = psutil.Process().memory_info().data + {headroom}
resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
try:
    {call}
except mw.InputError as error:
    print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True, timeout=100
    )
    return done.stdout


@linux
@pytest.mark.parametrize(
    ("name", "reader", "start", "repeated"),
    [
        ("x.tsv.gz", "read_table", b"gene\ta\tb\n", b"X\t1\t2\n"),
        ("x.tsv.gz", "read_edges", b"", b"A"),
        ("x.txt.gz", "read_seeds", b"", b"A\n"),
        ("x.graphml.gz", "read_graph", b"<graphml>", b" "),
    ],
)
def test_gzip_that_expands(tmp_path, name, reader, start, repeated):
    block = gzip.compress(repeated * (2**24 // len(repeated)))
    (path := tmp_path / name).write_bytes(gzip.compress(start) + block * 200)
    message = refusal(f"mw.{reader}({str(path)!r})", 2**31)
    assert "over 200 times its size" in message or "GiB is free" in message


@pytest.mark.parametrize(
    ("text", "message"),
    [("\n" * 200_000, "hold no table"), ("a," * 2_000_001, "columns")],
    ids=["empty", "wide"],
)
def test_endless_preambles_and_rows(saved, text, message):
    with pytest.raises(mw.InputError, match=message):
        mw.read_table(saved(text))


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576"])
def test_a_stray_cell_in_a_workbook(tmp_path, cell):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active["A1"] = book.active[cell] = "x"
    book.save(tmp_path / "x.xlsx")
    with pytest.raises(mw.InputError, match=r"1,048,576 rows.*stray cell"):
        mw.read_table(tmp_path / "x.xlsx")


def test_yaml_that_nests_or_multiplies(saved):
    with pytest.raises(mw.InputError, match="nested over 20"):
        mw.read_multixrank(saved("seed: " + "[" * 20_000))
    levels = ", ".join(f"&a{i + 1} [{', '.join([f'*a{i}'] * 9)}]" for i in range(12))
    with pytest.raises(mw.InputError, match="layers must list") as caught:
        mw.read_multixrank(saved(f"multiplex: {{x: {{layers: [&a0 x, {levels}]}}}}"))
    assert len(str(caught.value)) < 1000


@linux
def test_the_guard_knows_the_limit_of_the_process():
    call = "mw.fusion.run(mw.datasets.planted_groups(9000, (5, 5)), 'snf')"
    assert "GiB is free" in refusal(call)


@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/job/step", "job", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/job/step",
            "memory/job",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_the_guard_knows_the_limit_of_an_enclosing_cgroup(
    tmp_path, monkeypatch, line, folder, files
):
    (tmp_path / folder / "step").mkdir(parents=True)
    (tmp_path / folder / "step" / files[0]).write_text("max\n")
    (tmp_path / folder / files[0]).write_text("1000\n")
    (tmp_path / folder / files[1]).write_text("700\n")
    (tmp_path / folder / "memory.stat").write_text(f"anon 5\n{files[2]} 200\n")
    (tmp_path / "own").write_text(f"3:cpu:/\n{line}\n")
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    assert memory.free_memory() == 500
