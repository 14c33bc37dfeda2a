"""The null model keeps the degrees, and nothing else."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

import multiplexwalk as mw
from tests.analysis.conftest import random_layer, random_multiplex


@pytest.mark.parametrize("directed", [False, True])
def test_degrees_weights_and_attributes_stay_and_the_edges_change(directed):
    edges = random_layer(0, 150, directed=directed).edge_table()
    edges.loc[len(edges)] = "n001", "n001", 3.0
    layer = mw.Layer.from_edges(edges.assign(twice=2 * edges["weight"]), directed=directed)
    mx = random_multiplex(n=150, coupling=mw.NeighborCoupling()).with_layers(a=layer)
    shuffled = mw.rewire(mx := mx.with_attributes(size={"n001": 1}))
    assert (list(shuffled), shuffled.coupling) == (list(mx), mx.coupling)
    assert shuffled.attributes.equals(mx.attributes)
    for name in mx:
        before, after = mx[name], shuffled[name]
        assert (
            after.node_table()
            .filter(like="degree")
            .equals(before.node_table().filter(like="degree"))
        )
        assert sorted(after.adjacency.data) == sorted(before.adjacency.data)
        assert (after.adjacency.diagonal() == before.adjacency.diagonal()).all()
        assert mw.Multiplex({"x": before, "y": after}).overlap().iloc[0, 1] < 0.06
    assert shuffled["a"].edge_table().eval("twice == 2 * weight").all()


def test_the_seed_alone_decides_and_equal_layers_part():
    layer = random_layer(0, 100)
    assert (
        mw.rewire(layer) == mw.rewire(layer.subgraph(layer.nodes[::-1])) != mw.rewire(layer, seed=1)
    )
    assert mw.rewire(mw.Multiplex({"a": layer, "b": layer})).overlap().iloc[0, 1] < 0.1


def test_every_graph_of_those_degrees_is_as_likely():
    pairs = mw.Layer.from_edges([(0, 1), (2, 3), (4, 5)])
    counts = Counter(tuple(mw.rewire(pairs, seed=seed).adjacency.indices) for seed in range(600))
    assert len(counts) == 15
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_graph_that_cannot_change_says_so():
    with pytest.warns(mw.DataWarning, match="hardly shuffled"):
        mw.rewire(mw.Layer.from_adjacency(np.ones((5, 5))))
