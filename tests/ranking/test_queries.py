import gc
import subprocess
import sys
import tracemalloc
import weakref

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import multiplexwalk as mw
from multiplexwalk.numerics.walks import solver
from multiplexwalk.ranking import model
from multiplexwalk.ranking.aggregation import AGGREGATES
from tests.ranking import oracle

edges = mw.Layer.from_edges


@pytest.fixture(scope="module")
def published(reference):
    names = ("ppi", "pathway", "coexpression")
    return mw.Multiplex({name: edges(reference(f"walk/gene_{name}", None)) for name in names})


@pytest.mark.parametrize("aggregate", ["geometric", "mean"])
def test_multiplex_matches_the_published_program(published, reference, aggregate):
    expected = reference("walk/expected_multiplex")[aggregate]
    scores = mw.rwr(published, ["g02", "g05"], aggregate=aggregate).scores
    assert_allclose(scores[expected.index], expected, atol=1e-10, rtol=0)


def test_heterogeneous_matches_the_published_program(published, reference):
    diseases = edges(reference("walk/disease_similarity", None))
    links = {("gene", "disease"): reference("walk/gene_disease", None)}
    network = mw.Heterogeneous({"gene": published, "disease": diseases}, links)
    seeds = {"gene": ["g02", "g05"], "disease": ["d01"]}
    scores = mw.rwr(network, seeds, aggregate="geometric").scores.droplevel("kind")
    expected = reference("walk/expected_heterogeneous")["geometric"]
    assert_allclose(scores[expected.index], expected, atol=1e-10, rtol=0)


@pytest.mark.filterwarnings("ignore:no edge leads from")
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("restart", [0.7, 0.15])
def test_one_layer_is_pagerank(directed, restart):
    graph = nx.gnm_random_graph(60, 100, seed=1, directed=directed)
    nx.set_edge_attributes(graph, {(a, b): 1 + a % 3 for a, b in graph.edges}, "weight")
    layer = edges(nx.to_pandas_edgelist(graph), directed=directed, nodes=graph)
    expected = nx.pagerank(graph, 1 - restart, {3: 1, 9: 4}, max_iter=999, tol=1e-14)
    scores = mw.rwr(layer, {3: 1, 9: 4}, restart=restart).scores
    assert_allclose(scores, pd.Series(expected)[scores.index], atol=1e-10)


@pytest.mark.filterwarnings("ignore:no edge leads from")
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    layer_counts=st.lists(st.integers(1, 3), min_size=1, max_size=3),
    transition=st.sampled_from(["supra", "block"]),
    rescale=st.booleans(),
    switch=st.sampled_from([0, 0.2, 0.5, 1]),
    restart=st.sampled_from([1, 0.7, 0.1, 1e-4]),
)
def test_any_network_matches_a_direct_solve(
    seed, layer_counts, transition, rescale, switch, restart
):
    rng = np.random.default_rng(seed)
    kinds = {f"kind{i}": oracle.random_multiplex(rng, n) for i, n in enumerate(layer_counts)}
    tables, one_way, links = {}, [], {}
    for a, b in [(a, b) for a in kinds for b in kinds if a < b]:
        ends = zip(rng.choice(kinds[a].nodes, 4), rng.choice(kinds[b].nodes, 4), strict=True)
        links[a, b] = {pair: rng.uniform(1, 5) for pair in ends}
        tables[a, b] = [(*pair, weight) for pair, weight in links[a, b].items()]
        if rng.integers(2):
            one_way.append((a, b))
        else:
            links[b, a] = {pair[::-1]: weight for pair, weight in links[a, b].items()}
    jumps = {pair: rng.uniform(0, 0.5) for pair in links}
    eta = {kind: rng.uniform(1, 3) for kind in kinds}
    tau = {k: dict(zip(mx, rng.dirichlet([1] * len(mx)), strict=True)) for k, mx in kinds.items()}
    shares = {"n0": 0.25, "n1": 0.75}
    starts = {
        (k, layer, node): eta[k] * tau[k][layer] * shares[node]
        for k in kinds
        for layer in kinds[k]
        for node in shares
    }
    expected = oracle.visits(
        kinds, links, starts, restart, switch, jumps, transition=transition, rescale=rescale
    )
    ranking = mw.rwr(
        mw.Heterogeneous(kinds, tables, directed=one_way),
        {kind: {"n0": 1, "n1": 3} for kind in kinds},
        restart=restart,
        transition=transition,
        rescale_layers=rescale,
        layer_switch=switch,
        layer_weights={kind: dict.fromkeys(own, 1) for kind, own in kinds.items()},
        layer_restart=tau,
        kind_jump=jumps,
        kind_restart=eta,
    )
    found = ranking.layer_scores
    assert_allclose(
        [found.loc[(k, n), layer] for k, layer, n in expected.index], expected, atol=1e-9
    )
    assert ranking.scores.sum() == pytest.approx(1)


def test_a_neighbor_coupling_is_followed():
    layers = {"a": edges([("A", "B")], nodes="ABC"), "b": edges([("B", "C")], nodes="ABC")}
    network = mw.Multiplex(layers, mw.NeighborCoupling(mirror_weight=0.6))
    transition = oracle.rows(network.supra_adjacency.toarray())
    expected = np.linalg.solve(np.eye(6) - 0.3 * transition.T, [0.35, 0, 0, 0.35, 0, 0])
    assert_allclose(mw.rwr(network, "A").layer_scores.T.to_numpy().ravel(), expected, atol=1e-10)


class TestFaultsOfOtherPrograms:
    def test_directed_edges_are_walked_forwards_and_no_mass_is_lost(self):
        scores = mw.rwr(edges([("a", "b"), ("b", "c")], directed=True), ["a"]).scores
        assert_allclose(scores[["a", "b", "c"]], np.array([1, 0.3, 0.09]) / 1.39)

    def test_seed_and_layer_weights_land_on_their_own_nodes(self, published):
        tau = {"coexpression": 1, "ppi": 7, "pathway": 2}
        ranking = mw.rwr(published, {"g09": 3, "g02": 1}, restart=1, layer_restart=tau)
        found = ranking.layer_scores.loc[["g09", "g02"], list(tau)]
        assert_allclose(found, np.outer([0.75, 0.25], [0.1, 0.7, 0.2]))

    def test_link_weights_count(self):
        kinds = {"gene": edges([("A", "B")]), "disease": edges([], nodes=["x", "y"])}
        links = {("gene", "disease"): [("A", "x", 9), ("A", "y", 1)]}
        scores = mw.rwr(mw.Heterogeneous(kinds, links), {"gene": "A"}).scores["disease"]
        assert scores["x"] == pytest.approx(9 * scores["y"])

    def test_awkward_names_stay_as_they_are(self):
        layer = edges([("S_1", "S_10"), ("S_10", "NA")])
        top = mw.rwr(mw.Multiplex({"a": layer, "b": layer}), "NA").top()
        assert list(top.index) == ["S_10", "S_1"]

    def test_numbers_are_linked_by_name_and_not_by_sorted_place(self):
        kinds = {"gene": edges([], nodes=[10, 2]), "disease": edges([], nodes=["2", "10"])}
        network = mw.Heterogeneous(kinds, {("gene", "disease"): [(2, "10"), (10, "2")]})
        scores = mw.rwr(network, {"gene": [2]}).scores
        assert set(scores.index[scores > 0]) == {("gene", 2), ("disease", "10")}

    def test_one_id_may_be_a_gene_and_a_disease(self):
        kinds = {"gene": edges([("1", "2")]), "disease": edges([("1", "3")])}
        network = mw.Heterogeneous(kinds, {("gene", "disease"): [("1", "1")]})
        scores = mw.rwr(network, {"disease": ["1"]}).scores
        assert scores["disease", "1"] > 0.7 > scores["gene", "1"] > 0
        with pytest.raises(mw.InputError, match="'1' is a node of several kinds"):
            mw.rwr(network, ["1"])

    def test_one_layer_stays_sparse(self):
        n = 30_000
        chain = edges(pd.DataFrame({"source": range(n - 1), "target": range(1, n)}))
        tracemalloc.start()
        mw.rwr(chain, [0])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1000 * n

    @pytest.mark.parametrize(
        ("links", "message"),
        [
            ([("gene", "disease"), ("A", "x")], "but not 'gene'"),
            ([("A", "x", -1)], "has the weight -1"),
            ([("A", "x"), ("A", "z")], "but not 'z'"),
        ],
        ids=["header", "negative weight", "unknown node"],
    )
    def test_bad_links_are_refused(self, links, message):
        kinds = {"gene": edges([("A", "B")]), "disease": edges([("x", "y")])}
        with pytest.raises(mw.InputError, match=message):
            mw.Heterogeneous(kinds, {("gene", "disease"): links})


def test_default_ranking_follows_its_formula(genes):
    seeds, weights = {"G003": 0.25, "G011": 0.75}, np.array([3, 2, 1]) / 6
    ranking = mw.rwr(genes, seeds, layer_weights=dict(zip(genes, weights, strict=True)))
    layers = [genes.block(name, name).toarray() for name in genes]
    parts = []
    for a, weight in zip(layers, weights, strict=True):
        closed = (a + np.diag(a.sum(axis=1) / (a > 0).sum(axis=1).clip(1))) / a[a > 0].mean()
        parts.append(closed * np.sqrt(weight / closed.sum(axis=0).clip(1e-99)))
    vectors = np.hstack(parts)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    overlap = sum(w * np.sqrt(vectors @ vectors[genes.nodes.get_loc(s)]) for s, w in seeds.items())
    says = weights * [a.any(axis=1).sum() for a in layers]
    says /= says.sum()
    visits = ranking.layer_scores.sum(axis=1)
    split = ranking.layer_scores.div(visits, axis=0)
    breadth = ((split / says + 1e-3) ** says).prod(axis=1)
    merit = (visits * breadth * (1 + 20 * overlap) ** 4).drop(list(seeds))
    expected = merit / merit.sum() * visits.drop(list(seeds)).sum()
    assert_allclose(ranking.scores.drop(list(seeds)), expected, rtol=1e-9)
    assert_allclose(ranking.scores[list(seeds)], visits[list(seeds)])


def test_default_ranking_keeps_a_node_that_one_layer_cannot_reach():
    layers = {"a": edges([("A", "B"), ("B", "C")]), "b": edges([("A", "B"), ("Y", "Z")])}
    network = mw.Multiplex(layers)
    assert mw.rwr(network, "A", layer_switch=0, aggregate="geometric").scores["C"] == 0
    scores = mw.rwr(network, "A", layer_switch=0).scores
    assert scores["B"] > scores["C"] > scores["Y"] == 0


@pytest.mark.parametrize("aggregate", AGGREGATES)
@pytest.mark.parametrize("route", ["plain", "float64", "float32", "mixed"])
def test_many_sets_agree_with_single_queries(study, aggregate, route, monkeypatch):
    monkeypatch.setattr(solver, "_COMPILED_WORK", 0 if route.startswith("float") else np.inf)
    if route == "float64":
        monkeypatch.setattr(solver, "_FLOAT32_RESTART", np.inf)
    rng, nodes = np.random.default_rng(0), study.genes.nodes
    pool = nodes[:4] if route == "mixed" else nodes
    sets = {i: dict(zip(rng.choice(pool, 3), [1, 2, 5], strict=True)) for i in range(18)}
    sets["both"] = {"gene": [nodes[0]], "disease": ["D01"]}
    many = mw.rwr_many(study.network, sets, aggregate=aggregate, n_jobs=2)
    assert list(many.columns) == list(sets)
    for name in (0, 17, "both"):
        single = mw.rwr(study.network, sets[name], aggregate=aggregate).scores
        assert single.index.equals(many.index)
        assert_allclose(many[name], single, rtol={"mixed": 1e-5, "float32": 1e-8}.get(route, 1e-11))


def test_mixing_walks_allows_for_dead_ends():
    layer = edges([("a", "b"), ("b", "c"), ("c", "b"), ("d", "e")], directed=True)
    sets = [{"a": 1, "d": weight} for weight in range(1, 30)]
    many = mw.rwr_many(layer, sets, restart=0.2)
    assert_allclose(many[4], mw.rwr(layer, sets[4], restart=0.2).scores, atol=1e-10)


@pytest.mark.parametrize("dtype", [int, bool, pd.SparseDtype(float, 0)])
def test_a_table_of_mutations_is_smoothed(genes, dtype):
    table = pd.DataFrame([[1, 0, 1, 0], [0, 0, 0, 0]], ["p1", "p2"], ["G009", "G002", "G005", "?"])
    with pytest.warns(mw.DataWarning, match="no seeds in 1 set, which score 0: 'p2'"):
        smooth = mw.rwr_many(genes, table.astype(dtype), aggregate="sum")
    assert_allclose(smooth["p1"], mw.rwr(genes, ["G005", "G009"], aggregate="sum").scores)
    assert not smooth["p2"].any()


def test_top_keeps_each_sets_best(study):
    table = mw.rwr_many(study.genes, study.gene_sets, top=3)
    expected = mw.rwr(study.genes, study.gene_sets["D05"]).top(3)
    found = table[table["set"] == "D05"]
    assert list(table.columns) == ["set", "rank", "node", "score"]
    assert list(found["node"]) == list(expected.index)
    assert_allclose(found["score"], expected["score"])


def test_the_transition_is_built_once_and_dies_with_its_network(monkeypatch):
    built, make_solver = [], model.make_solver

    def counting(*arguments):
        built.append(weakref.ref(walker := make_solver(*arguments)))
        return walker

    monkeypatch.setattr(model, "make_solver", counting)
    network = mw.datasets.simulated_genes(30).genes
    first = mw.rwr(network, "G01").scores
    mw.rwr_many(network, [["G02"]], restart=0.3)
    assert len(built) == 1
    assert not first.equals(mw.rwr(network, "G01", layer_switch=0.9).scores)
    assert first.equals(mw.rwr(network, "G01").scores)
    del network
    gc.collect()
    assert [walker() for walker in built] == [None] * 3


def test_a_query_loads_nothing_heavy():
    program = """
import sys, multiplexwalk as mw
mw.rwr(mw.datasets.simulated_genes().genes, ["G001"]).top()
assert not {"numba", "sklearn", "scipy.stats", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"restart": 0}, r"restart must be a number in \(0, 1\]"),
        ({"aggregate": "gmean"}, "aggregate must be one of"),
        ({"layer_switch": 2}, "layer_switch must be"),
        ({"layer_switch": {"drug": 0.1}}, "names 'drug', but the kinds are 'gene', 'disease'"),
        ({"layer_restart": [1, 2, 3]}, "must map the layers"),
        ({"layer_restart": {"ppi": 1}}, "lacks a weight for 'pathway', 'coexpression'"),
        ({"layer_restart": {"pip": 1}}, "names 'pip'"),
        ({"kind_jump": {("gene", "drug"): 0.1}}, "linked .* pairs of kinds"),
        ({"kind_restart": {"gene": -1, "disease": 1}}, "gives 'gene' the weight -1"),
        ({"kind_restart": {"gene": 0, "disease": 1}}, "0 for every kind that has seeds"),
    ],
)
def test_bad_options(study, options, message):
    with pytest.raises(mw.InputError, match=message):
        mw.rwr_many(study.network, [["G001"]], **options)
