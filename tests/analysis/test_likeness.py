"""Reducibility and the likeness of layers, against dense computations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import multiplexwalk as mw
from multiplexwalk.numerics.structure import entropy as estimates
from tests.analysis.conftest import disguised, random_layer, random_multiplex


def density(adjacency):
    return (np.diag(adjacency.sum(axis=1)) - adjacency) / adjacency.sum()


def entropy(matrix):
    return stats.entropy(np.linalg.eigvalsh(matrix).clip(0), base=2)


def test_distances_and_qualities_by_their_definitions():
    mx = random_multiplex(weighted=False)
    found, dense = mw.reducibility(mx), {name: mx.block(name, name).toarray() for name in mx}
    for a in mx:
        assert found.entropies[a] == pytest.approx(entropy(density(dense[a])))
        for b in mx:
            first, second = density(dense[a]), density(dense[b])
            divergence = entropy((first + second) / 2) - (entropy(first) + entropy(second)) / 2
            assert found.distances.loc[a, b] == pytest.approx(divergence**0.5)
    a, b = found.steps.loc[2, "merged"].split("+")
    assert found.distances.loc[a, b] == found.distances[found.distances > 0].min(axis=None)
    (other,) = set(mx) - {a, b}
    whole = entropy(density(sum(dense.values())))
    stages = [dense.values(), [dense[a] + dense[b], dense[other]], [sum(dense.values())]]
    expected = [1 - np.mean([entropy(density(own)) for own in stage]) / whole for stage in stages]
    np.testing.assert_allclose(found.steps["quality"], expected, atol=1e-12)


def test_a_near_copy_is_merged():
    mx = random_multiplex(n=100, degree=6, share=0.6)
    wide = random_layer(99, 100, degree=12)
    mx = mx.with_layers(wide=wide, again=mw.Layer.from_edges(wide.edge_table()[20:]))
    found = mw.reducibility(mx.with_attributes(size={"n001": 1}))
    assert found.groups == [["a"], ["b"], ["c"], ["wide", "again"]]
    assert list(found.reduced) == ["a", "b", "c", "wide+again"]
    assert found.reduced.attributes["size"].count() == 1
    assert "5 layers reduce to 4" in repr(found)


def test_the_estimate_is_close_and_depends_on_no_name_or_unit(monkeypatch):
    other, _ = disguised(mx := random_multiplex(n=700))
    exact = mw.reducibility(mx)
    monkeypatch.setattr(estimates, "EXACT_NODES", 0)
    estimated = mw.reducibility(mx)
    assert 0 < (estimated.distances - exact.distances).abs().max(axis=None) < 0.005
    np.testing.assert_allclose(
        mw.reducibility(other).entropies[list(mx)], estimated.entropies, atol=0.002
    )


def test_each_measure_of_similarity():
    mx = random_multiplex()
    a, b = (mx[name].node_table()["degree"] for name in "ab")
    shared = a.index.intersection(b.index)
    assert mw.layer_similarity(mx, "nodes").loc["a", "b"] == len(shared) / len(
        a.index.union(b.index)
    )
    assert mw.layer_similarity(mx, "degrees").loc["a", "b"] == pytest.approx(
        stats.spearmanr(a[shared], b[shared])[0]
    )
    pd.testing.assert_frame_equal(
        mw.layer_similarity(mx, "spectrum"), 1 - mw.reducibility(mx).distances
    )
    first, second = (
        set(map(frozenset, mx[name].edge_table().iloc[:, :2].to_numpy())) for name in "ab"
    )
    assert mw.layer_similarity(mx).loc["a", "b"] == len(first & second) / len(first | second)


def test_bad_requests():
    mx = random_multiplex()
    with pytest.raises(mw.InputError, match="one layer"):
        mw.reducibility(mx.select("a"))
    with pytest.raises(mw.InputError, match="layer 'b' has no edge"):
        mw.reducibility(mx.filter_edges(min_weight=99, layers="b"))
