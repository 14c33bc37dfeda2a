"""What all subcommands share: errors, notes, the results folder and Ctrl-C."""

import errno
import hashlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import multiplexwalk as mw
from multiplexwalk.cli import common
from multiplexwalk.cli.main import main
from multiplexwalk.cli.output import results_folder, write_run_record
from multiplexwalk.errors import warn


def run(out, files, inputs=(), failure=None):
    with results_folder(out, inputs) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)
        write_run_record(draft, "test", {path.name: path for path in inputs}, {"k": 2})
        if failure:
            raise failure


def contents(out):
    paths = (path for path in out.rglob("*") if path.name != "run.json")
    return {p.relative_to(out).as_posix(): p.is_file() and p.read_text() for p in paths}


def test_a_new_run_leaves_no_stale_file_and_spares_the_users_own(tmp_path):
    run(tmp_path, {"a.tsv": "old", "figures/b.svg": "old"})
    (tmp_path / "notes.txt").write_text("mine")
    run(tmp_path, {"a.tsv": "new"}, [tmp_path / "notes.txt"])
    assert contents(tmp_path) == {"a.tsv": "new", "notes.txt": "mine"}
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["inputs"]["notes.txt"]["sha256"] == hashlib.sha256(b"mine").hexdigest()
    assert (record["version"], record["parameters"]) == (mw.__version__, {"k": 2})


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failed_run_changes_nothing(tmp_path, failure):
    run(tmp_path, {"a.tsv": "old"})
    for out in (tmp_path, tmp_path / "new" / "deep"):
        with pytest.raises(type(failure)):
            run(out, {"a.tsv": "new"}, failure=failure)
    assert contents(tmp_path) == {"a.tsv": "old"}


def test_inputs_and_foreign_files_are_never_replaced(tmp_path):
    run(tmp_path, {"a.tsv": "old"})
    (tmp_path / "b.tsv").write_text("mine")
    with pytest.raises(mw.InputError, match="is an input"):
        run(tmp_path, {}, [tmp_path / "a.tsv"])
    with pytest.raises(mw.InputError, match="not the result of an earlier run"):
        run(tmp_path, {"a.tsv": "new", "b.tsv": "new"})
    assert contents(tmp_path) == {"a.tsv": "old", "b.tsv": "mine"}


def test_an_edited_record_cannot_remove_files_outside_the_folder(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "out").mkdir()
    record = {"program": "multiplexwalk", "outputs": ["run.json", "../mine.txt"]}
    (tmp_path / "out" / "run.json").write_text(json.dumps(record))
    run(tmp_path / "out", {})
    assert (tmp_path / "mine.txt").exists()


BUSY = """
import hashlib, sys, click
from multiplexwalk.cli.main import main
from multiplexwalk.cli.output import results_folder

@main.command()
def busy():
    with results_folder(sys.argv[1], []) as draft:
        (draft / "a.tsv").write_text("new")
        print("ready", flush=True)
        hashlib.pbkdf2_hmac("sha256", b"one long", b"native call", 2**31 - 1)

main(["busy"])
"""


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_ends_a_long_native_call_and_spares_earlier_results(tmp_path, name):
    run(tmp_path, {"a.tsv": "old"})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", BUSY, tmp_path], **pipes) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(getattr(signal, name))
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert (tmp_path / "a.tsv").read_text() == "old"
    if name == "SIGKILL":
        run(tmp_path, {"a.tsv": "old"})
    else:
        assert (process.returncode, errors.count("\n")) == (130, 1)
    assert contents(tmp_path) == {"a.tsv": "old"}


@pytest.fixture
def invoke(monkeypatch):
    def call(action, *arguments):
        command = click.command("trial")(common.quiet_option(action))
        monkeypatch.setitem(main.commands, "trial", command)
        return CliRunner().invoke(main, ["trial", *arguments])

    return call


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (mw.InputError("bad\ninput"), "bad input"),
        (mw.ConvergenceError("too slow"), "too slow"),
        (OSError(errno.ENOSPC, "No space"), "no room"),
        (PermissionError(errno.EACCES, "Permission denied", "out"), "out: Permission denied"),
        (ModuleNotFoundError("this needs anndata"), "anndata"),
        (MemoryError(), "out of memory"),
    ],
)
def test_failures_take_one_line(invoke, error, message):
    def fail():
        raise error

    result = invoke(fail)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


@pytest.mark.parametrize(("arguments", "printed"), [((), "done\n"), (("--quiet",), "")])
def test_a_warning_becomes_one_note(invoke, arguments, printed):
    def talk():
        warn("odd")
        warn("odd")
        common.say("odd")
        common.say("done")

    result = invoke(talk, *arguments)
    assert (result.stdout, result.stderr) == (printed, "note: odd\n")


def test_files_are_named_by_argument_or_by_stem():
    files = common.named_files(["rna=a=b.tsv", "data/cnv.tsv.gz"])
    assert files == {"rna": Path("a=b.tsv"), "cnv": Path("data/cnv.tsv.gz")}
    for arguments in (["a/x.tsv", "b/x.csv"], ["rna="]):
        with pytest.raises(mw.InputError, match="NAME=FILE"):
            common.named_files(arguments)


def test_help_loads_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "multiplexwalk", "--help"]
    result = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "subtype" in result.stdout
    assert "numpy" not in result.stderr
