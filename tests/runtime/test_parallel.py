import io
import os
import signal
import sys
import threading
import time

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from multiplexwalk import InputError
from multiplexwalk.runtime import progress
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.threads import limit_threads, run_threads, spans, thread_count


def native_threads(*_):
    import numpy  # noqa: F401  (loads BLAS)

    return {pool["num_threads"] for pool in threadpool_info()}


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -1])
@pytest.mark.parametrize("n_tasks", [0, 1, 50])
def test_results_come_in_order(n_jobs, n_tasks):
    assert list(run_tasks(pow, 2, range(n_tasks), n_jobs=n_jobs)) == [2**i for i in range(n_tasks)]


def test_spans_cover_every_item_once():
    assert [list(range(7))[span] for span in spans(7, 3)] == [[0, 1, 2], [3, 4, 5], [6]]


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_bad_n_jobs_is_named(n_jobs):
    with pytest.raises(InputError, match=f"n_jobs.*{n_jobs}"):
        run_tasks(pow, 2, range(3), n_jobs=n_jobs)


def test_thread_count():
    assert thread_count(None) == thread_count(-1) == joblib.cpu_count()
    assert thread_count(-10_000) == 1
    with joblib.parallel_config(n_jobs=5):
        assert (thread_count(None), thread_count(2)) == (5, 2)


def test_exactly_n_jobs_threads_work_at_once():
    together = threading.Barrier(3, timeout=20)

    def meet(_):
        together.wait()
        return threading.get_ident()

    assert len(set(run_threads(meet, range(12), n_jobs=3))) == 3
    caller = {threading.get_ident()}
    assert set(run_threads(lambda _: threading.get_ident(), range(5), n_jobs=1)) == caller


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_tasks_start_no_threads_of_their_own(n_jobs):
    def nested(_):
        inner = set(run_threads(lambda _: threading.get_ident(), range(4), n_jobs=4))
        return inner == {threading.get_ident()}, native_threads()

    native_threads()
    with threadpool_limits(2):
        before = native_threads()
        assert list(run_threads(nested, range(3), n_jobs=n_jobs)) == [(True, {1})] * 3
        assert native_threads() == before


def shared_blas_threads():
    """The pools that the whole process shares; one built on OpenMP has a limit for each thread."""
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {pool["num_threads"] for pool in pools if pool["threading_layer"] != "openmp"}


def test_limits_may_end_in_any_order_and_never_add_threads():
    native_threads()
    with threadpool_limits(2):
        before = native_threads()
        first, second = (run_threads(abs, range(9), n_jobs=2) for _ in range(2))
        next(first), next(second)
        first.close()
        assert shared_blas_threads() == {1}
        second.close()
        with limit_threads(64):
            assert shared_blas_threads() == before


def test_tasks_run_only_a_little_ahead_of_the_reader():
    taken = []

    class Tasks(list):
        def __iter__(self):
            return (taken.append(task) or task for task in super().__iter__())

    for read, _ in enumerate(run_threads(abs, Tasks(range(200)), n_jobs=2)):
        assert len(taken) <= read + 7
    assert len(taken) == 200


def test_an_error_arrives_as_it_is():
    def fail(_, task):
        raise InputError(f"task {task}")

    with pytest.raises(InputError, match="task 0"):
        list(run_tasks(fail, None, range(50), n_jobs=2))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_waits_for_no_task_and_starts_no_more():
    running, release, started, ended = threading.Barrier(2), threading.Event(), [], []

    def block(task):
        started.append(task)
        if running.wait(20) == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(20)
        ended.append(task)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(run_threads(block, range(100), n_jobs=2))
        assert not ended
    finally:
        release.set()
        signal.signal(signal.SIGINT, handler)
    assert sorted(started) == [0, 1]


def test_another_joblib_backend_is_honoured():
    with joblib.parallel_config(backend="loky", n_jobs=2):
        places = list(run_tasks(lambda shared, task: (os.getpid(), shared + task), 5, range(9)))
        here = set(run_threads(lambda _: os.getpid(), range(3)))
    assert [value for _, value in places] == list(range(5, 14))
    assert here == {os.getpid()}
    assert here.isdisjoint(pid for pid, _ in places)


def test_the_default_is_one_thread_inside_the_users_own_batch():
    calls = [joblib.delayed(thread_count)(n_jobs) for n_jobs in (None, 3)]
    assert joblib.Parallel(2, backend="threading")(calls) == [1, 3]


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(
    ("stream", "shown"), [(Terminal, True), (Notebook, True), (io.StringIO, False)]
)
def test_progress_shows_to_people_and_not_in_logs(monkeypatch, stream, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "_DELAY", 0)
    assert list(run_tasks(pow, 2, range(3), progress="Powers")) == [1, 2, 4]
    assert ("Powers" in sys.stderr.getvalue()) == shown
    monkeypatch.setattr(progress, "_DELAY", 0.01)
    with progress.working("Outer"), progress.working("Inner"):
        for _ in range(500 if shown else 5):
            if "Outer" not in sys.stderr.getvalue():
                time.sleep(0.01)
    assert ("Outer" in sys.stderr.getvalue()) == shown
    assert "Inner" not in sys.stderr.getvalue()
