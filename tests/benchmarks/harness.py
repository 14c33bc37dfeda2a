"""Declaring a benchmark, and running one."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
# Real cohorts and gene networks are too large to ship; benchmarks that need them skip without.
DATA = Path(os.environ.get("MULTIPLEXWALK_BENCHMARK_DATA", "data")).resolve()
BENCHMARKS = []


class Peer(NamedTuple):
    """Another tool at the same job. `scale` is how many times its part goes into the whole."""

    name: str
    job: Callable
    scale: float = 1
    python: str = sys.executable


class Contest(NamedTuple):
    """Our job, its peers, and how to compare their answers.

    `check(ours, theirs)` raises if answers differ that should not, and returns a remark. Without
    peers it gets our answer alone. Only the fastest peer is shown, unless `show_all` is set.
    """

    ours: Callable
    peers: Sequence[Peer] = ()
    check: Callable | None = None
    show_all: bool = False


class Benchmark(NamedTuple):
    table: str
    name: str
    prepare: Callable
    on_request: bool


class Skip(Exception):
    """The benchmark's data or peer is not at hand."""


def benchmark(table, name, *, on_request=False):
    """Register `prepare(folder) -> Contest` as a row of one of the page's tables."""

    def register(prepare):
        BENCHMARKS.append(Benchmark(table, name, prepare, on_request))
        return prepare

    return register


def interpreter(variable):
    """The Python of a peer that has an environment of its own."""
    if not (python := os.environ.get(variable)):
        raise Skip(f"needs `{variable}`")
    return python


def measure(job, folder, python=sys.executable):
    """The job's answer and figures, from a new process that has done nothing else."""
    import cloudpickle

    job_file, result_file = folder / "job.pickle", folder / "result.pickle"
    job_file.write_bytes(cloudpickle.dumps(job))
    line = [python, ROOT / "tests" / "benchmarks" / "timing.py", job_file, result_file]
    # Away from the checkout, each Python imports the multiplexwalk that it has installed.
    subprocess.run(line, check=True, cwd=folder)
    return pickle.loads(result_file.read_bytes())


def run(entry):
    """One benchmark's figures, with its peers from the fastest to the slowest."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        contest = entry.prepare(folder)
        answer, ours = measure(contest.ours, folder)
        if not contest.peers:
            return {"ours": ours, "remark": contest.check(answer) if contest.check else ""}
        peers = []
        for peer in contest.peers:
            theirs, figures = measure(peer.job, folder, peer.python)
            remark = contest.check(answer, theirs)
            peers.append({"name": peer.name, "scale": peer.scale, "remark": remark, **figures})
    peers.sort(key=lambda peer: peer["best"] * peer["scale"])
    return {"ours": ours, "peers": peers, "show_all": contest.show_all}
