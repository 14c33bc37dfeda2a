"""Centralities against networkx, pymnet and direct computations on the supra-adjacency."""

from collections import Counter
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pymnet
import pytest

import multiplexwalk as mw
from tests.analysis.conftest import (
    disguised,
    plain_graph,
    random_layer,
    random_multiplex,
    supra_frame,
    supra_graph,
)

NETWORKX = {
    "pagerank": lambda g, w: nx.pagerank(g, weight=w and "weight", tol=1e-14, max_iter=999),
    "eigenvector": lambda g, w: nx.eigenvector_centrality(g, 99_999, 1e-14, weight=w and "weight"),
    "katz": lambda g, w: nx.katz_centrality_numpy(g, 0.03, weight=w and "weight"),
    "betweenness": lambda g, w: nx.betweenness_centrality(g, weight=w and "length"),
    "closeness": lambda g, w: nx.closeness_centrality(g, distance=w and "length"),
    "clustering": lambda g, w: nx.clustering(g, weight=w and "weight"),
    "core": lambda g, w: nx.core_number(g),
}
MULTIPLEXES = {
    "plain": random_multiplex(n=14),
    "directed": random_multiplex(1, directed=True, n=14),
    "neighbours": random_multiplex(2, mw.NeighborCoupling(2), n=14),
}


def assert_same(ours, expected):
    assert set(ours.index) == set(expected.keys())
    np.testing.assert_allclose(ours, [expected[node] for node in ours.index], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("n", [40, 230])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [None, True])
@pytest.mark.parametrize("measure", NETWORKX)
def test_one_layer_equals_networkx(measure, weighted, directed, n):
    layer = random_layer(n, n, directed=directed)
    options = {"attenuation": 0.03} if measure == "katz" else {}
    found = mw.centrality(layer, measure, weighted=bool(weighted) and measure != "core", **options)
    assert_same(found, NETWORKX[measure](plain_graph(layer), weighted))
    assert found.name == measure


@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(150),
        nx.cycle_graph(210),
        nx.star_graph(5),
        nx.disjoint_union(*[nx.complete_graph(3)] * 2),
        nx.path_graph(2),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "measure", ["pagerank", "katz", "betweenness", "closeness", "clustering", "core"]
)
def test_defaults_on_chains_rings_and_pieces(graph, measure):
    expected = (
        nx.katz_centrality_numpy(graph) if measure == "katz" else NETWORKX[measure](graph, None)
    )
    assert_same(mw.centrality(mw.Layer.from_networkx(graph), measure), expected)


@pytest.mark.parametrize("n_copies", [2, 60])
def test_equal_components_share_the_eigenvector(n_copies):
    graph = nx.disjoint_union_all([nx.path_graph(4)] * n_copies + [nx.path_graph(2)])
    assert_same(
        mw.centrality(mw.Layer.from_networkx(graph), "eigenvector"),
        NETWORKX["eigenvector"](graph, None),
    )


@pytest.mark.parametrize("measure", ["pagerank", "eigenvector", "katz", "clustering", "closeness"])
def test_loops_count_as_in_networkx(measure):
    layer = mw.Layer.from_edges([("a", "a"), ("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")])
    options = {"attenuation": 0.03} if measure == "katz" else {}
    assert_same(
        mw.centrality(layer, measure, **options), NETWORKX[measure](plain_graph(layer), None)
    )


@pytest.mark.parametrize("name", MULTIPLEXES)
@pytest.mark.parametrize("coupling", [None, 0.25])
@pytest.mark.parametrize("measure", ["pagerank", "eigenvector", "katz"])
def test_influence_on_the_supra_adjacency(measure, coupling, name):
    supra = supra_frame(mx := MULTIPLEXES[name])
    layers = supra.index.codes[0]
    matrix = supra.to_numpy() * np.where(layers[:, None] == layers, 1, coupling or 1)
    values, vectors = np.linalg.eig(matrix.T)
    if measure == "eigenvector":
        scores = abs(vectors[:, values.real.argmax()])
    else:
        sums = matrix.sum(axis=1, keepdims=True)
        attenuation = min(0.1, 0.9 / values.real.max())
        step = (
            attenuation * matrix if measure == "katz" else 0.85 * matrix / np.where(sums, sums, 1)
        )
        scores = np.linalg.solve(np.eye(len(step)) - step.T, np.ones(len(step)))
    of_copies = pd.Series(scores, supra.index)
    for copies, expected in ((True, of_copies), (False, of_copies.groupby("node").sum())):
        expected = expected / np.linalg.norm(expected, 1 if measure == "pagerank" else 2)
        assert_same(mw.centrality(mx, measure, coupling=coupling, copies=copies), expected)


@pytest.mark.parametrize("name", MULTIPLEXES)
@pytest.mark.parametrize(("weighted", "switch_cost"), [(False, None), (False, 0.5), (True, 2)])
def test_paths_run_from_any_copy_to_any_copy(name, weighted, switch_cost):
    mx = MULTIPLEXES[name]
    graph, n = supra_graph(mx, weighted, switch_cost or 1), len(mx.nodes)
    for copy in list(graph):
        graph.add_edges_from([(("in", copy[1]), copy), (copy, ("out", copy[1]))], length=1)
    passages, arrivals = Counter(), {node: [] for node in mx.nodes}
    for a, b in permutations(mx.nodes, 2):
        if nx.has_path(graph, ("in", a), ("out", b)):
            paths = list(nx.all_shortest_paths(graph, ("in", a), ("out", b), "length"))
            arrivals[b].append(nx.path_weight(graph, paths[0], "length") - 2)
            for _, node in (copy for path in paths for copy in path[2:-2]):
                passages[node] += 1 / len(paths) / (n - 1) / (n - 2)
    options = {"weighted": weighted, "switch_cost": switch_cost}
    assert_same(
        mw.centrality(mx, "betweenness", **options), {node: passages[node] for node in mx.nodes}
    )
    closeness = {node: len(own) ** 2 / (n - 1) / (sum(own) or 1) for node, own in arrivals.items()}
    assert_same(mw.centrality(mx, "closeness", **options), closeness)


@pytest.mark.parametrize("measure", ["betweenness", "closeness"])
def test_a_free_switch_merges_the_layers_and_a_sample_estimates_the_whole(measure):
    mx = random_multiplex(n=300)
    whole = mw.centrality(mx, measure, switch_cost=0)
    assert_same(whole, NETWORKX[measure](plain_graph(mx.aggregate()), None))
    estimate = mw.centrality(mx, measure, switch_cost=0, n_sources=100)
    assert estimate.corr(whole) > 0.9
    assert estimate.mean() == pytest.approx(whole.mean(), rel=0.05)


@pytest.mark.parametrize("share", [1, 0.7])
def test_clustering_equals_pymnets(share):
    mx = random_multiplex(weighted=False, share=share, n=15)
    theirs = pymnet.MultiplexNetwork(couplings="categorical", fullyInterconnected=share == 1)
    for name, layer in mx.items():
        theirs.add_layer(name)
        for node in layer.nodes:
            theirs.add_node(node, layer=name)
    for a, b, _, layer in mx.edge_table().to_numpy():
        theirs[a, b, layer] = 1
    assert_same(
        mw.centrality(mx, "clustering"), {node: pymnet.sncc_aw(theirs, node) for node in mx.nodes}
    )


def test_an_edge_counts_towards_a_core_once_for_each_layer():
    mx = MULTIPLEXES["directed"]
    edges, cores, k = mx.edge_table()[["source", "target"]], dict.fromkeys(mx.nodes, 0), 1
    while len(edges):
        degrees = edges.stack().value_counts()
        if degrees.min() >= k:
            cores, k = cores | dict.fromkeys(degrees.index, k), k + 1
        edges = edges[~edges.isin(list(degrees.index[degrees < k])).any(axis=1)]
    assert_same(mw.centrality(mx, "core"), cores)


@pytest.mark.parametrize("measure", NETWORKX)
def test_names_order_and_units_change_nothing(measure):
    other, names = disguised(mx := random_multiplex())
    options = {"rescale": True} | ({"n_sources": 9} if measure.endswith("ness") else {})
    found = mw.centrality(other, measure, **options)[names].set_axis(names.index)
    assert_same(found, mw.centrality(mx, measure, **options))


def test_a_layer_in_other_units_does_not_take_over():
    mx = random_multiplex()
    scaled = mx.with_layers(a=mw.Layer(mx["a"].adjacency * 1000, mx["a"].nodes))
    with pytest.warns(mw.DataWarning, match="layer 'a' has weights of about"):
        assert_same(mw.centrality(scaled), mw.centrality(mx, rescale=True))


def test_results_attach_to_the_graph():
    mx = random_multiplex()
    scores, of_copies = mw.centrality(mx), mw.centrality(mx, copies=True)
    described = mx.with_attributes(scores, within=of_copies)
    assert described.attributes["pagerank"].equals(scores)
    assert described["b"].attributes["within"].to_dict() == of_copies["b"].to_dict()


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        ("hubness", {}, "measure must be one of"),
        ("core", {"weighted": True}, "no use for weighted"),
        ("closeness", {"copies": True, "restart": 0.1}, "no use for restart, copies"),
        ("katz", {"attenuation": 0.9}, "attenuation must be below"),
        ("pagerank", {"coupling": -1}, "at least 0"),
        ("betweenness", {"copies": True, "switch_cost": 0}, "no copies"),
    ],
)
def test_bad_requests(measure, options, message):
    with pytest.raises(mw.InputError, match=message):
        mw.centrality(random_multiplex(), measure, **options)


def test_a_graph_without_cycles_has_katz_scores_but_no_eigenvector():
    chain = mw.Layer.from_edges([("a", "b"), ("b", "c")], directed=True)
    assert_same(mw.centrality(chain, "katz"), nx.katz_centrality_numpy(plain_graph(chain)))
    with pytest.raises(mw.InputError, match="lies on a cycle"):
        mw.centrality(chain, "eigenvector")
