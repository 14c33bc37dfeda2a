"""Long jobs of ranking and analysis show their progress, and their batches run on a cluster."""

import sys

import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from multiplexwalk.runtime import progress
from tests.runtime.test_parallel import Terminal

STUDY = mw.datasets.simulated_genes(45)
GENES, SETS = STUDY.genes, STUDY.gene_sets
SCORES = pd.Series(np.arange(45.0) % 7, GENES.nodes)
# By the title of its bar.
BATCHES = {
    "Permutations": lambda: mw.propagate(GENES, SCORES, n_permutations=50),
    "Random sets": lambda: vars(mw.proximity(GENES, SETS["D1"], SETS["D2"], n_permutations=70)),
    "Cross-validation": lambda: mw.cross_validate(STUDY.network, SETS).ranks["score"],
    "Seeds": lambda: mw.rwr(GENES, SETS["D1"]).seed_shares(),
    "Betweenness": lambda: mw.centrality(GENES, "betweenness"),
    "Closeness": lambda: mw.centrality(GENES, "closeness"),
    "Entropies": lambda: mw.reducibility(GENES).distances,
}
OTHERS = {
    "Sweeps": lambda: mw.centrality(GENES, "pagerank"),
    "Communities": lambda: mw.communities(GENES["ppi"]),
    "Swaps": lambda: mw.rewire(GENES["ppi"]),
}


@pytest.mark.parametrize("title", BATCHES | OTHERS)
def test_a_bar_shows_on_a_terminal(title, monkeypatch):
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    (BATCHES | OTHERS)[title]()
    assert title in screen.getvalue()


def test_the_batches_run_on_a_cluster_with_the_same_results():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "processes": False, "dashboard_address": None}
    expected = {title: job() for title, job in BATCHES.items()}
    with distributed.LocalCluster(**options) as cluster, mw.dask_cluster(cluster):
        (worker,) = cluster.workers.values()
        for title, job in BATCHES.items():
            before, found = worker.state.executed_count, job()
            assert worker.state.executed_count > before, title
            np.testing.assert_equal(
                np.asarray(found).tolist(), np.asarray(expected[title]).tolist()
            )
