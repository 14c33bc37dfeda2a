"""Time one pickled job in this process: python timing.py JOB RESULT

A peer's own interpreter runs this too, so it needs nothing but psutil.
"""

import pickle
import subprocess
import sys
import threading
import time
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

MAX_CALLS = 3
# No further call starts once the calls have taken this many seconds.
PATIENCE = 6


class Command:
    """A job that is a whole Python process, start-up included."""

    def __init__(self, *arguments, python=sys.executable):
        self.line = [python, *map(str, arguments)]

    def __call__(self):
        done = subprocess.run(self.line, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)


@contextmanager
def added_memory(in_children):
    """Yield a list whose largest item, after the block, is the most bytes that it added."""
    process, done = psutil.Process(), threading.Event()

    def resident():
        members = process.children(recursive=True) if in_children else [process]
        return sum(member.memory_info().rss for member in members)

    def watch():
        while not done.wait(0.01):
            with suppress(psutil.Error):
                samples.append(resident() - before)

    before, samples, watcher = resident(), [], threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
    samples.append(resident() - before)


def timed(job):
    start = time.perf_counter()
    answer = job()
    return answer, time.perf_counter() - start


def main(job_file, result_file):
    warnings.simplefilter("ignore")
    job = pickle.loads(job_file.read_bytes())
    with added_memory(in_children=hasattr(job, "line")) as samples:
        answer, first = timed(job)
    times = [first]
    while len(times) < MAX_CALLS and sum(times) < PATIENCE:
        # A new copy of the inputs, so that no call finds what an earlier one cached on them.
        job = pickle.loads(job_file.read_bytes())
        times.append(timed(job)[1])
    figures = {"first": first, "best": min(times), "memory": max(samples)}
    result_file.write_bytes(pickle.dumps((answer, figures)))


if __name__ == "__main__":
    sys.path[:] = [*sys.path[1:], str(Path(__file__).parents[2])]
    main(*map(Path, sys.argv[1:]))
