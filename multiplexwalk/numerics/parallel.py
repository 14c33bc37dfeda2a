"""Batches of tasks, on this machine's threads or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from multiplexwalk.errors import InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_worker = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` allows: None is every core, and -1, -2, ... count back from it."""
    import joblib

    if n_jobs == 0:
        raise InputError("n_jobs must be a number of threads, or None for every core; found 0.")
    if getattr(_worker, "busy", False):
        return 1
    if n_jobs is None or n_jobs < 0:
        return max(1, joblib.cpu_count() + 1 + (n_jobs or -1))
    return n_jobs


def limit_threads(n_jobs: int | None) -> AbstractContextManager[Any]:
    """Hold BLAS and OpenMP to `n_jobs` threads inside the block."""
    if n_jobs is None or getattr(_worker, "busy", False):
        return nullcontext()
    from threadpoolctl import threadpool_limits

    return threadpool_limits(thread_count(n_jobs))


def spans(n_items: int, size: int) -> list[slice]:
    """Cut `range(n_items)` into consecutive slices of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, n_items)) for start in range(0, n_items, size)]


def run_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], *, n_jobs: int | None = None
) -> Iterator[Result]:
    """Yield `function(task)` in order, always on this machine: tasks may share its memory."""
    if len(tasks) <= 1 or thread_count(n_jobs) == 1:
        with limit_threads(n_jobs):
            yield from map(function, tasks)
        return
    import joblib

    pool = joblib.Parallel(thread_count(n_jobs), require="sharedmem", return_as="generator")
    with limit_threads(1):
        yield from pool(joblib.delayed(_run_alone)(function, task) for task in tasks)


def run_tasks(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> Iterator[Result]:
    """Yield `function(shared, task)` in order. On a cluster, `shared` goes to each worker once.

    `function` must be importable and must not write into `shared`. `progress` labels a bar.
    """
    results = run_threads(lambda task: function(shared, task), tasks, n_jobs=n_jobs)
    if progress is None:
        return results
    from tqdm import tqdm

    return iter(tqdm(results, desc=progress, total=len(tasks), disable=None, leave=False, delay=1))


def _run_alone(function: Callable[..., Result], *arguments: Any) -> Result:
    """Run one task of a batch, and keep it from starting threads of its own."""
    _worker.busy = True
    try:
        return function(*arguments)
    finally:
        _worker.busy = False
