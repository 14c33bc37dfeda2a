"""Limits on the threads of BLAS and OpenMP, for blocks that may end in any order."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """BLAS has one pool for the process, so the strictest limit of any thread is in force."""

    def __init__(self) -> None:
        self._lock, self._lowered = threading.Lock(), ExitStack()
        self._limits: list[int] = []
        self._in_force: tuple[int | None, ThreadpoolController | None] = None, None

    @contextmanager
    def held(self, blas: ThreadpoolController, n_threads: int) -> Iterator[None]:
        self._change(blas, self._limits.append, n_threads)
        try:
            yield
        finally:
            self._change(blas, self._limits.remove, n_threads)

    def _change(
        self, blas: ThreadpoolController, change: Callable[[int], None], n_threads: int
    ) -> None:
        with self._lock:
            change(n_threads)
            strictest = min(self._limits, default=None)
            if strictest != self._in_force[0]:
                self._lowered.close()
            # A library that was loaded since the limit began, such as SciPy's own, has escaped it.
            if strictest and (strictest, blas) != self._in_force:
                self._lowered.enter_context(_lowered(blas, strictest))
            self._in_force = strictest, blas


_blas_limit = _SharedLimit()


@contextmanager
def native_limit(n_threads: int) -> Iterator[None]:
    blas, openmp = _libraries(len(sys.modules))
    # OpenMP's limit belongs to the calling thread, and rules any BLAS that is built on it.
    with _lowered(openmp, n_threads), _blas_limit.held(blas, n_threads):
        yield


def _lowered(libraries: ThreadpoolController, n_threads: int) -> AbstractContextManager[object]:
    in_use = [library.num_threads for library in libraries.lib_controllers]
    return libraries.limit(limits=min(n_threads, max(in_use, default=1)))


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> tuple[ThreadpoolController, ThreadpoolController]:
    """Finding the loaded libraries takes milliseconds, so it is repeated only after an import."""
    loaded = ThreadpoolController()
    return loaded.select(user_api="blas"), loaded.select(user_api="openmp")
