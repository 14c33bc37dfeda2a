"""Shortest paths against networkx."""

from itertools import permutations

import networkx as nx
import pytest

import multiplexwalk as mw
from tests.analysis.conftest import random_multiplex, supra_graph
from tests.convert.conftest import with_evidence


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("switch_cost", [0, 1.5])
def test_a_path_is_shortest_and_its_steps_are_edges_of_their_layers(weighted, switch_cost):
    mx = random_multiplex(directed=True, degree=2, n=30)
    graph = supra_graph(mx, weighted, switch_cost)
    for a, b in permutations(mx.nodes[:7], 2):
        lengths = nx.multi_source_dijkstra_path_length(
            graph, {c for c in graph if c[1] == a}, weight="length"
        )
        arrivals = [length for copy, length in lengths.items() if copy[1] == b]
        if not arrivals:
            with pytest.raises(mw.InputError, match="no path leads"):
                mw.shortest_path(mx, a, b, weighted=weighted, switch_cost=switch_cost)
            continue
        path = mw.shortest_path(mx, a, b, weighted=weighted, switch_cost=switch_cost)
        assert [a, *path["target"]] == [*path["source"], b]
        for step in path.itertuples():
            assert mx[step.layer].neighbors(step.source)[step.target] == step.weight
            having = mx.neighbors(step.source).loc[step.target] > 0
            assert step.layers.split("|") == having.index[having].tolist()
        n_switches = (path["layer"] != path["layer"].shift()).sum() - 1
        length = (1 / path["weight"]).sum() if weighted else len(path)
        assert length + switch_cost * n_switches == pytest.approx(min(arrivals))
        assert path["distance"].iloc[-1] == pytest.approx(min(arrivals))


def test_of_equal_paths_the_best_supported_is_taken_with_its_evidence():
    square = mw.Layer.from_edges([("s", "a"), ("a", "t"), ("s", "z"), ("z", "t")])
    mx = mw.Multiplex({"one": square, "two": square.subgraph(["s", "z"])})
    assert mw.shortest_path(square, "s", "t")["target"].tolist() == ["a", "t"]
    assert mw.shortest_path(mx, "s", "t")["layers"].tolist() == ["one|two", "one"]
    assert mw.shortest_path(with_evidence(), "B", "D")["evidence"].tolist() == ["Y2H"]
    assert mw.shortest_path(mx, "s", "s").empty


def test_an_unknown_node_and_a_wrong_way_are_named():
    layer = mw.Layer.from_edges([("TP53", "MDM2")], directed=True)
    with pytest.raises(mw.InputError, match="Did you mean 'MDM2'"):
        mw.shortest_path(layer, "TP53", "MDM22")
    with pytest.raises(mw.InputError, match="from 'MDM2' to 'TP53' along the arrows"):
        mw.shortest_path(layer, "MDM2", "TP53")
