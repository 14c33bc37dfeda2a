"""Batches of tasks, on this machine's threads or on the joblib backend that the user chose."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from multiplexwalk.checks import quoted, require_extra
from multiplexwalk.errors import InputError
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.threads import (
    Outcome,
    asked_jobs,
    in_task,
    on_dask_worker,
    run_alone,
    run_threads,
    with_warnings,
)

if TYPE_CHECKING:
    from distributed import Client
    from distributed.deploy import Cluster
    from joblib.parallel import ParallelBackendBase


_CONNECT_SECONDS = 10


def run_tasks[Shared, Task, Result](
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
    job, backend, n_jobs = partial(function, shared), _chosen_backend(), asked_jobs(n_jobs)
    if backend is None:
        results = run_threads(job, tasks, n_jobs=n_jobs)
    else:
        results = with_warnings(_run_on(backend, partial(run_alone, job), tasks, n_jobs))
    return with_progress(results, progress, len(tasks))


@contextmanager
def dask_cluster(address: "str | Cluster") -> Iterator["Client"]:
    """Send the batches started inside a `with` block to a Dask cluster.

    Seed batches, cross-validation, permutations, resampling and feature ranking then run there,
    with the same results as here. This needs the extra `dask`, and the workers need the same
    version of multiplexwalk.

    Parameters
    ----------
    address
        The scheduler's address, such as "tcp://10.0.0.5:8786", or a Dask cluster object.

    Yields
    ------
    distributed.Client
        The connection to the cluster, which is closed when the block ends.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> study = mw.datasets.simulated_genes()
    >>> with mw.dask_cluster("tcp://10.0.0.5:8786"):  # doctest: +SKIP
    ...     scores = mw.rwr_many(study.genes, study.gene_sets)
    >>> scores.shape  # doctest: +SKIP
    (300, 40)
    """
    import joblib

    distributed = require_extra("distributed", "dask")
    if not address:  # Dask would start a cluster of its own
        raise InputError(f"expected the address of a Dask scheduler; found {quoted(address)}.")
    try:
        client = distributed.Client(address, set_as_default=False, timeout=_CONNECT_SECONDS)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {quoted(address)} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786."
        ) from error
    with client, joblib.parallel_config(backend="dask", client=client):
        yield client


def _chosen_backend() -> "ParallelBackendBase | None":
    """The backend of an enclosing `joblib.parallel_config`, if it runs tasks elsewhere."""
    # A worker that waited for tasks of its own could leave none free to run them.
    if "joblib" not in sys.modules or in_task.get() or on_dask_worker():
        return None
    from joblib.parallel import get_active_backend

    backend = get_active_backend(prefer="threads")[0]
    return None if getattr(backend, "supports_sharedmem", False) else backend


def _run_on[Task, Result](
    backend: "ParallelBackendBase",
    job: Callable[[Task], Outcome[Result]],
    tasks: Sequence[Task],
    n_jobs: int | None,
) -> Iterator[Outcome[Result]]:
    if hasattr(backend, "client"):
        # joblib would scatter the job, and scattered data dies with the worker that holds it.
        from multiplexwalk.runtime.dask_jobs import run_on_dask

        return run_on_dask(backend.client, job, tasks)
    import joblib

    return_as = "generator" if backend.supports_return_generator else "list"
    parallel = joblib.Parallel(n_jobs or -1, backend=backend, return_as=return_as)
    return iter(parallel(map(joblib.delayed(job), tasks)))
