"""Turning figures into the tables of docs/performance.md."""

import os
import platform
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import psutil

from tests.benchmarks.harness import BENCHMARKS, ROOT

PAGE = ROOT / "docs" / "performance.md"
HEADER = (
    "| Job | Seconds (first call) | Peer | Peer's seconds | Speed-up | MiB (peer's) | Answers |\n"
    "|---|--:|---|--:|--:|--:|---|"
)
PACKAGES = (
    "numpy scipy pandas pyarrow numba scikit-learn faiss-cpu pyamg snfpy scikit-network "
    "statsmodels igraph networkx pymnet leidenalg ndex2 scanpy muon mofapy2"
)
OWN_ENVIRONMENTS = {"multixrank": "MULTIXRANK_PYTHON", "lifelines": "LIFELINES_PYTHON"}


def describe_machine():
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_info

    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    versions = [f"{name} {metadata.version(name)}" for name in PACKAGES.split()]
    for name, variable in OWN_ENVIRONMENTS.items():
        if python := os.environ.get(variable):
            code = f"from importlib.metadata import version; print(version({name!r}), end='')"
            versions.append(f"{name} {subprocess.check_output([python, '-c', code], text=True)}")
    return {
        "Processor": f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores",
        "Memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "Other work": f"{psutil.cpu_percent(2):.0f}% of the processor was in use before the run",
        "Python": f"{platform.python_version()} on {sys.platform}",
        "BLAS kernel of NumPy and SciPy": ", ".join(sorted(kernels)) or "unknown",
        "Packages": ", ".join(versions),
    }


def rounded(number):
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 1 else f"{number:.2f}"


def format_row(name, row):
    """A benchmark's lines in a table."""
    if "not_run" in row:
        return f"| {name} | | | | | | Not run: {row['not_run']} |"
    ours = row["ours"]
    start = f"| {name} | {rounded(ours['best'])} ({rounded(ours['first'])}) |"
    memory = f"{ours['memory'] / 2**20:,.0f}"
    if "peers" not in row:
        return f"{start} None | | | {memory} | {row['remark']} |"
    lines = []
    for peer in row["peers"] if row["show_all"] else row["peers"][:1]:
        seconds = peer["best"] * peer["scale"]
        part = f"; timed on 1/{peer['scale']:g} of the job and scaled" if peer["scale"] != 1 else ""
        lines.append(
            f"{start} {peer['name']}{part} | {rounded(seconds)} "
            f"| {rounded(seconds / ours['best'])}× "
            f"| {memory} ({peer['memory'] / 2**20:,.0f}) | {peer['remark']} |"
        )
    return "\n".join(lines)


def rewrite(figures):
    """Replace what stands between each `<!-- begin NAME -->` and its `<!-- end NAME -->`."""
    facts = (f"| {name} | {value} |" for name, value in figures["machine"].items())
    tables = {"machine": ["| Part | In this run |\n|---|---|", *facts]}
    for entry in BENCHMARKS:
        if row := figures["rows"].get(entry.name):
            tables.setdefault(entry.table, [HEADER]).append(format_row(entry.name, row))
    text = PAGE.read_text(encoding="utf-8")
    for name in ("machine", *{entry.table for entry in BENCHMARKS}):
        begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
        if name not in tables:
            sys.exit(f"The figures have no row for the table {name!r}. Run its benchmarks first.")
        if begin not in text or end not in text:
            sys.exit(f"{PAGE} lacks {begin} or {end}.")
        table = "\n".join(tables[name])
        text = f"{text[: text.index(begin)]}{begin}\n\n{table}\n\n{text[text.index(end) :]}"
    PAGE.write_text(text, encoding="utf-8")
