"""The one pool of threads, and the limits that `n_jobs` puts on it and on BLAS."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from itertools import islice
from numbers import Integral
from typing import Protocol

from multiplexwalk.checks import quoted
from multiplexwalk.errors import InputError
from multiplexwalk.runtime.native_threads import native_limit
from multiplexwalk.runtime.remarks import held_warnings, warn

# A task's result, and its warnings.
type Outcome[Result] = tuple[Result, list[str]]

# Tasks in flight for each thread: enough to hide uneven ones, few enough to bound the memory.
_TASKS_AHEAD = 3
# On smaller matrices BLAS's threads gain little, and on a busy machine they lose tenfold.
_THREADED_ROWS = 600

_enclosing_jobs: ContextVar[int | None] = ContextVar("enclosing_jobs", default=None)
in_task: ContextVar[bool] = ContextVar("in_task", default=False)


class _Future[Result](Protocol):
    """What the futures of threads and of Dask share."""

    def result(self) -> Result: ...

    def cancel(self) -> object: ...


def thread_count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` allows: None is every core, and -1, -2, ... count back from it.

    None yields to an enclosing `limit_threads` or `joblib.parallel_config`. A task gets one thread.
    """
    n_jobs = asked_jobs(n_jobs) or -1
    if in_task.get():
        return 1
    return n_jobs if n_jobs > 0 else max(1, _core_count() + 1 + n_jobs)


def asked_jobs(n_jobs: int | None) -> int | None:
    """`n_jobs`, or what the caller's surroundings ask for; None if nothing does."""
    if n_jobs == 0 or not isinstance(n_jobs, Integral | None):
        raise InputError(
            f"n_jobs must be a number of threads, or None for every core; found {quoted(n_jobs)}."
        )
    n_jobs = n_jobs or _enclosing_jobs.get()
    # Nobody has configured joblib if it is not even loaded.
    if n_jobs or "joblib" not in sys.modules:
        return n_jobs
    from joblib.parallel import get_active_backend

    backend, configured = get_active_backend()
    return 1 if backend.nesting_level or on_dask_worker() else configured


def on_dask_worker() -> bool:
    try:
        return sys.modules["distributed"].get_worker() is not None
    except KeyError, ValueError:
        return False


@contextmanager
def limit_threads(n_jobs: int | None, *, n_rows: int = _THREADED_ROWS) -> Iterator[None]:
    """Hold all the block's work to `n_jobs` threads, and BLAS to one if `n_rows` are few."""
    n_jobs = asked_jobs(n_jobs)
    n_native = 1 if n_rows < _THREADED_ROWS else n_jobs and thread_count(n_jobs)
    token = _enclosing_jobs.set(n_jobs)
    try:
        with limit_blas(n_native) if n_native else nullcontext():
            yield
    finally:
        _enclosing_jobs.reset(token)


def limit_blas(n_threads: int) -> AbstractContextManager[None]:
    """Lower the threads of BLAS and OpenMP, but not our own. In a task they are one already."""
    return nullcontext() if in_task.get() else native_limit(n_threads)


def spans(n_items: int, size: int) -> list[slice]:
    """Cut `range(n_items)` into consecutive slices of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, n_items)) for start in range(0, n_items, size)]


class ThreadPool:
    """Threads that stay alive for the length of a `with` block. Tasks may share memory."""

    def __init__(self, n_jobs: int | None) -> None:
        self._n_threads = thread_count(n_jobs)
        self._exit = ExitStack()

    def __enter__(self) -> "ThreadPool":
        self._exit.enter_context(limit_blas(1))
        # joblib's own threads poll for results every 10 ms, longer than many batches take.
        self._executor = ThreadPoolExecutor(self._n_threads)
        self._exit.callback(self._executor.shutdown, wait=False, cancel_futures=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Yield `function(task)` in order."""
        alone = partial(run_alone, function)
        if self._n_threads == 1:
            return with_warnings(map(alone, tasks))
        return with_warnings(stream(partial(self._executor.submit, alone), tasks, self._n_threads))


def run_threads[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], *, n_jobs: int | None = None
) -> Iterator[Result]:
    """Yield `function(task)` in order, from this machine's threads. A lone task has them all."""
    if len(tasks) > 1:
        with ThreadPool(n_jobs) as pool:
            yield from pool.map(function, tasks)
        return
    with limit_threads(n_jobs):
        results = list(map(function, tasks))
    yield from results


def run_alone[Task, Result](function: Callable[[Task], Result], task: Task) -> Outcome[Result]:
    """Run one task of a batch, and keep it from starting threads of its own."""
    with limit_blas(1), held_warnings() as warnings:
        token = in_task.set(True)
        try:
            return function(task), warnings
        finally:
            in_task.reset(token)


def with_warnings[Result](outcomes: Iterable[Outcome[Result]]) -> Iterator[Result]:
    """The results. Their warnings are issued here, in order, wherever the tasks ran."""
    for result, warnings in outcomes:
        for message in warnings:
            warn(message)
        yield result


def stream[Task, Result](
    submit: Callable[[Task], _Future[Result]], tasks: Iterable[Task], n_threads: int
) -> Iterator[Result]:
    """Yield the results in order, submitting no more than a few tasks ahead of the reader."""
    futures = map(submit, tasks)
    pending = deque(islice(futures, _TASKS_AHEAD * n_threads))
    try:
        while pending:
            result = pending[0].result()
            pending.popleft()
            pending.extend(islice(futures, 1))
            yield result
    finally:
        for future in pending:
            future.cancel()


@cache
def _core_count() -> int:
    import joblib

    return joblib.cpu_count()
