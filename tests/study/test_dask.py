"""The study's batches give the same results on a cluster, whose workers here are threads."""

import logging

import pandas as pd
import pytest

import multiplexwalk as mw
from multiplexwalk.subtypes import diagnostics

distributed = pytest.importorskip("distributed")

COHORT = mw.datasets.planted_groups(40, (30, 20), 3, separation=4)
LABELS, FEATURES = COHORT.labels, COHORT.tables["layer2"]
JOBS = {
    "differential": lambda: mw.differential(COHORT, LABELS),
    "clinical columns": lambda: mw.associate(FEATURES.iloc[:, :3].round(), LABELS),
    "training": lambda: mw.assign(COHORT, COHORT, LABELS).probabilities,
    "layers of a large cohort": lambda: mw.leave_one_layer_out(
        mw.Multiplex.from_features(COHORT), LABELS
    ),
}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


@pytest.mark.parametrize("name", JOBS)
def test_the_cluster_does_the_work_and_gives_the_same_result(cluster, name, monkeypatch):
    monkeypatch.setattr(diagnostics, "_MAX_CONCURRENT_SAMPLES", 10)
    expected, before = JOBS[name](), cluster.workers[0].state.executed_count
    with mw.dask_cluster(cluster):
        pd.testing.assert_frame_equal(JOBS[name](), expected, rtol=1e-9)
    assert cluster.workers[0].state.executed_count > before
