"""On a real cluster of worker processes on the loopback interface."""

import logging
import os
import socket
import threading
from uuid import uuid4

import joblib
import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.threads import thread_count
from multiplexwalk.subtypes import feature_blocks
from tests.runtime.test_parallel import native_threads

distributed = pytest.importorskip("distributed")


class Fuse(distributed.WorkerPlugin):
    """Counts a worker's finished tasks, and once armed kills it while it holds the next."""

    name = "fuse"

    def setup(self, worker):
        self.worker, self.finished, self.armed = worker, 0, False

    def transition(self, key, start, finish, **_):
        self.finished += (start, finish) == ("executing", "memory")
        if finish == "executing" and self.armed:
            os._exit(1)


class Parcel:
    """Gets a new stamp each time it is unpacked."""

    def __setstate__(self, state):
        self.stamp = uuid4().hex

    def __getstate__(self):
        return {"payload": 1}


def look(parcel, task):
    return task, os.getpid(), parcel.stamp, thread_count(8), native_threads()


def refuse(_, task):
    raise mw.InputError(f"task {task}")


def start_cluster(n_workers):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def client():
    # By default, a worker that is restarting 15 s after an earlier death is closed for good.
    patience = pytest.importorskip("dask").config.set(
        {"distributed.deploy.lost-worker-timeout": "1h"}
    )
    with patience, start_cluster(2) as cluster, distributed.Client(cluster) as client:
        client.register_plugin(Fuse())
        yield client


def on_workers(client, function):
    client.wait_for_workers(2, timeout=120)
    return client.run(lambda dask_worker: function(dask_worker))


def finished(client):
    return sum(on_workers(client, lambda worker: worker.plugins["fuse"].finished).values())


def arm_one(client):
    pids = on_workers(client, lambda _: os.getpid())
    victim = min(pids)
    client.run(
        lambda dask_worker: setattr(dask_worker.plugins["fuse"], "armed", True), workers=[victim]
    )
    return pids[victim]


@pytest.fixture(scope="module")
def jobs():
    rng = np.random.default_rng(0)
    genes = mw.Layer.from_edges([(f"g{a}", f"g{b}") for a, b in rng.integers(200, size=(900, 2))])
    sets = {f"set{i}": list(rng.choice(genes.nodes, 4, replace=False)) for i in range(150)}
    cohort = mw.datasets.planted_groups(60, (60, 40), 3, separation=4)
    tables, labels = cohort.tables, cohort.labels
    time = rng.exponential(1 + 2.0 * (labels == labels.iloc[0]))
    multiplex = mw.Multiplex.from_features(tables)

    def logrank():
        options = {"method": "permutation", "max_permutations": 60_000}
        test = mw.survival.logrank(time, np.ones(60), labels.to_numpy(), **options)
        return pd.DataFrame([test.pvalue])

    def stability():
        result = mw.stability(tables, labels, n_resamples=5, n_nulls=3)
        return result.confidence.to_frame().assign(pvalue=result.pvalue, score=result.score)

    return {
        "seed batches": lambda: mw.rwr_many(genes, sets),
        "cross-validation": lambda: mw.cross_validate(genes, sets).ranks,
        "seed permutations": lambda: mw.permutation_test(genes, sets["set0"], n_permutations=2000),
        "log-rank permutations": logrank,
        "resampling": stability,
        "feature ranking": lambda: mw.rank_features(tables, labels),
        "layers left out": lambda: mw.leave_one_layer_out(multiplex, labels),
        "methods": lambda: mw.compare_methods(tables, n_clusters=3, methods="walk"),
    }


SURVIVORS = [
    "seed batches",
    "cross-validation",
    "seed permutations",
    "resampling",
    "feature ranking",
]


@pytest.mark.parametrize(
    "name", [*SURVIVORS, "log-rank permutations", "layers left out", "methods"]
)
def test_the_cluster_does_the_work_and_gives_the_same_result(client, jobs, name):
    expected, before = jobs[name](), finished(client)
    with mw.dask_cluster(client.scheduler.address):
        pd.testing.assert_frame_equal(jobs[name](), expected, rtol=1e-9, atol=1e-14)
    assert finished(client) > before


@pytest.mark.parametrize("name", SURVIVORS)
def test_a_killed_worker_changes_nothing(client, jobs, name, monkeypatch):
    monkeypatch.setattr(feature_blocks, "_BLOCK_VALUES", 600)
    monkeypatch.setattr("multiplexwalk.numerics.walks.solver._BLOCK_SCORES", 1)  # many tasks
    expected, victim = jobs[name](), arm_one(client)
    with joblib.parallel_config(backend="dask"):
        pd.testing.assert_frame_equal(jobs[name](), expected, rtol=1e-9, atol=1e-14)
    assert victim not in on_workers(client, lambda _: os.getpid()).values()


def test_shared_data_reaches_each_worker_once_and_is_taken_back(client):
    on_workers(client, lambda _: native_threads())
    with joblib.parallel_config(backend="dask"):
        tasks, pids, stamps, threads, native = zip(
            *run_tasks(look, Parcel(), range(40)), strict=True
        )
    assert tasks == tuple(range(40))
    assert len(set(pids)) == len(set(stamps)) == 2
    assert set(threads) == set.union(*native) == {1}
    for plugins in on_workers(client, lambda worker: list(worker.plugins)).values():
        assert not [name for name in plugins if name.startswith("multiplexwalk")]


def test_an_error_comes_back_and_the_cluster_stays_usable(client):
    with mw.dask_cluster(client.scheduler.address):
        with pytest.raises(mw.InputError, match="task 0"):
            list(run_tasks(refuse, None, range(30)))
        assert list(run_tasks(lambda _, task: task, None, [(len, "ab"), [1]])) == [(len, "ab"), [1]]


def test_a_batch_inside_the_users_own_dask_tasks_stays_on_its_worker(client):
    def batch():
        return set(run_tasks(lambda *_: os.getpid(), None, range(5))) == {os.getpid()}

    with joblib.parallel_config(backend="dask"):
        assert joblib.Parallel(timeout=60)(joblib.delayed(batch)() for _ in range(4)) == [True] * 4


def test_tasks_wait_for_a_first_worker():
    with start_cluster(0) as cluster, mw.dask_cluster(cluster):
        grow = threading.Timer(0.2, cluster.scale, [1])
        grow.start()
        with pytest.warns(mw.DataWarning, match="no worker yet"):
            assert list(run_tasks(pow, 2, range(3))) == [1, 2, 4]
        grow.join()


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("multiplexwalk.runtime.batches._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(mw.InputError, match=address), mw.dask_cluster(address):
            pass
