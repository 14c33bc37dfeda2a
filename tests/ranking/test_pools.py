"""Walks in which neither the coupling nor a hidden link is ever written into a matrix."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import multiplexwalk as mw
from multiplexwalk.numerics.walks import solver, stages
from tests.ranking import oracle

edges = mw.Layer.from_edges


def stacked(n_layers, coupling=None, n=150):
    rng = np.random.default_rng(0)
    ends = pd.DataFrame(rng.integers(n, size=(n, 2)), columns=["source", "target"])
    return mw.Multiplex(dict.fromkeys(map(str, range(n_layers)), edges(ends)), coupling)


def linked(n_layers):
    genes = stacked(n_layers)
    diseases = mw.Multiplex(dict.fromkeys(genes, edges([("x", "y")])))
    links = [(gene, "x") for gene in genes.nodes]
    return mw.Heterogeneous({"gene": genes, "disease": diseases}, {("gene", "disease"): links})


SUM = {"aggregate": "sum"}
JOBS = {
    "explain": (stacked, lambda graph: mw.rwr(graph, [1, 2], **SUM).explain([3])),
    "neighbours": (lambda n: stacked(n, mw.NeighborCoupling()), lambda g: mw.rwr(g, [1], **SUM)),
    "rare restart": (stacked, lambda graph: mw.rwr(graph, [1], restart=1e-3, **SUM)),
    "hidden links": (linked, lambda graph: mw.cross_validate(graph, {"x": [1, 2]}, **SUM)),
    "eigenvector": (stacked, lambda graph: mw.centrality(graph, "eigenvector")),
    "pagerank": (stacked, mw.centrality),
}


@pytest.mark.parametrize("job", JOBS)
def test_memory_is_linear_in_the_layers(job):
    def peak(n_layers):
        build, run = JOBS[job]
        graph = build(n_layers)
        tracemalloc.start()
        try:
            run(graph)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    JOBS[job][1](JOBS[job][0](2))  # late imports would count as memory
    assert peak(40) < 5 * peak(10)


@pytest.mark.parametrize("restart", [0.4, 1e-3])
@pytest.mark.parametrize("weights", [(1, 2, 3), (1, 1e-12, 1e-12)])
def test_a_layer_may_outweigh_the_others_by_far(weights, restart):
    genes = oracle.random_multiplex(np.random.default_rng(3), 3)
    shares = [weight / sum(weights) for weight in weights]
    named = dict(zip(genes, weights, strict=True))
    ranking = mw.rwr(genes, "n0", restart=restart, layer_weights=named, **SUM)
    starts = {("", name, "n0"): share for name, share in zip(genes, shares, strict=True)}
    expected = oracle.visits({"": genes}, {}, starts, restart, 0.5, {}, shares=shares)
    assert_allclose(ranking.layer_scores.T.to_numpy().ravel(), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("seed", "restart", "kind_jump", "compiled"),
    [(0, 0.7, 0.5, False), (1, 0.3, 1, True), (2, 1e-3, 0.5, False), (3, 0.5, 0, True)],
)
def test_hiding_links_equals_building_the_network_without_them(
    seed, restart, kind_jump, compiled, monkeypatch
):
    monkeypatch.setattr(stages, "_MIN_STAGE_ENTRIES", 20)
    rng = np.random.default_rng(seed)
    layers = dict(oracle.random_multiplex(rng, 1 + seed % 3))
    layers["layer0"] = edges([("n0", "n1"), ("n1", "n2")], nodes=["alone", "rival"])
    coupling = mw.NeighborCoupling(2) if seed == 1 else None
    kinds = {
        "gene": mw.Multiplex(layers, coupling),
        "disease": mw.Multiplex({"a": edges([("x", "y")], nodes=["z"]), "b": edges([("y", "x")])}),
        "drug": edges([], nodes=["p", "q"]),
    }
    links = {
        ("gene", "disease"): [("n0", "x", 2), ("n0", "y", 1), ("n1", "x", 3), ("alone", "z", 1)],
        ("drug", "gene"): [("p", "n0", 1), ("q", "n1", 2), ("q", "n2", 1)],
    }
    genes = ["n0", "n1", "n2", "alone"]
    sets = dict.fromkeys(("x", "y", "z", "q", "unknown"), genes)
    options = {"restart": restart, "kind_jump": kind_jump, **SUM}
    with monkeypatch.context() as patch, pytest.warns(mw.DataWarning, match="every link"):
        patch.setattr(solver, "_COMPILED_WORK", 0 if compiled else np.inf)
        found = mw.cross_validate(mw.Heterogeneous(kinds, links), sets, **options).ranks

    for name, gene, score in found[["set", "node", "score"]].to_numpy()[seed % 2 :: 2 - seed % 2]:
        kept = {
            pair: [
                link
                for link in own
                if not (gene in link[:2] and (name in link[:2] or name == "unknown"))
            ]
            for pair, own in links.items()
        }
        seeds = [other for other in [*genes, name] if other not in (gene, "unknown")]
        ranking = mw.rwr_many(mw.Heterogeneous(kinds, kept), [seeds], **options)
        expected = ranking.loc[("gene", gene), 0]
        assert score == pytest.approx(expected, abs=1e-9)
        assert (score == 0) == (expected == 0)
