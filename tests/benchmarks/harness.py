"""Declaring a benchmark, and timing one."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

# Real cohorts and gene networks are too large to ship; benchmarks that need them skip without.
DATA = Path(os.environ.get("MULTIPLEXWALK_BENCHMARK_DATA", "../shared/data")).resolve()
BENCHMARKS = {}


class Contest(NamedTuple):
    """The same job done twice. `peer_scale` extrapolates a peer that ran on part of the job."""

    ours: Callable
    peer: Callable
    peer_scale: float = 1.0
    # Turns our result into a remark on its quality, such as "ARI 0.99".
    remark: Callable | None = None


class Benchmark(NamedTuple):
    prepare: Callable
    peer: str
    sizes: dict


class Skip(Exception):
    """The benchmark's data or peer is not at hand."""


def benchmark(name, *, peer, sizes):
    """Register `prepare(size, folder) -> Contest`. `sizes` maps a label to its `size`."""

    def register(prepare):
        BENCHMARKS[name] = Benchmark(prepare, peer, sizes)
        return prepare

    return register


def command(*arguments):
    """A job that is a whole Python process, start-up included."""
    line = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def measure(job, budget=1.0):
    """Return the first call's result, seconds and added peak memory, and the best seconds."""
    process, done = psutil.Process(), threading.Event()
    before = peak = process.memory_info().rss

    def watch():
        nonlocal peak
        while not done.wait(0.01):
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.Error:
                continue

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result, first = _timed(job)
        peak = max(peak, process.memory_info().rss)
    finally:
        done.set()
        watcher.join()
    times = [first]
    while first < 5 * budget and len(times) < 20 and sum(times[1:]) < budget:
        times.append(_timed(job)[1])
    return result, {"first": first, "best": min(times), "memory": peak - before}


def _timed(job):
    start = time.perf_counter()
    result = job()
    return result, time.perf_counter() - start
