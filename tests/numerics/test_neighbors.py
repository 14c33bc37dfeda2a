import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

import multiplexwalk as mw
from multiplexwalk.numerics.neighbors import search as neighbors
from multiplexwalk.numerics.neighbors.distances import EuclideanSpace

RNG = np.random.default_rng(0)
TABLES = {
    "gaussian": RNG.normal(size=(1500, 12)),
    "far clusters": RNG.normal(size=(1500, 3)) + 3e3 * RNG.integers(2, size=(1500, 1)),
    "ties": RNG.integers(3, size=(1500, 4)).astype(float),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_tiled_search_is_exact(name, monkeypatch):
    values = TABLES[name]
    space = EuclideanSpace(values, "euclidean")
    plain = neighbors.nearest_neighbors(space, 10)
    monkeypatch.setattr(neighbors, "_COMPILED_ABOVE", 0)
    tiled = neighbors.nearest_neighbors(space, 10)
    np.testing.assert_array_equal(tiled.indices, plain.indices)
    np.testing.assert_allclose(
        tiled.distances, cKDTree(values).query(values, 11)[0][:, 1:], atol=1e-5
    )


def test_the_approximate_search_reports_its_true_recall():
    values = np.random.default_rng(1).normal(size=(8000, 10))
    found = neighbors.nearest_neighbors(
        EuclideanSpace(values, "euclidean"), 10, search="approximate"
    )
    truth = cKDTree(values).query(values, 11)[1][:, 1:]
    recall = (found.indices[:, :, None] == truth[:, None]).any(axis=2).mean()
    assert 0.9 < recall < 1
    assert found.recall == pytest.approx(recall, abs=0.02)
    assert mw.Layer.from_features(values, search="approximate").info["recall"] > 0.9


@pytest.mark.parametrize("name", TABLES)
def test_the_approximate_search_gives_true_distances_to_distinct_others(name):
    values = TABLES[name]
    space = EuclideanSpace(values, "euclidean")
    indices, distances, recall = neighbors.nearest_neighbors(space, 60, search="approximate")
    measured = np.linalg.norm(values[indices] - values[:, None], axis=2)
    np.testing.assert_allclose(distances, measured, atol=1e-5)
    assert all(len({row, *own}) == 61 and own.min() >= 0 for row, own in enumerate(indices))
    is_right = measured <= cKDTree(values).query(values, 61)[0][:, -1:] + 1e-5
    assert recall == pytest.approx(is_right.mean(), abs=0.02)


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize("count", [3, 70])
def test_mutual_ranks_follow_their_formula(count, mutual):
    values = TABLES["gaussian"][:200]
    ranks = cdist(values, values).argsort(axis=1).argsort(axis=1) - 1
    chosen = (ranks >= 0) & (ranks < count)
    ranks = np.where(ranks < 2 * count, ranks, 3 * count)
    expected = np.exp(-(ranks + ranks.T) / (2 * count))
    expected *= chosen & chosen.T if mutual else chosen | chosen.T
    layer = mw.Layer.from_features(values, n_neighbors=count, kernel="mutual_rank", mutual=mutual)
    np.testing.assert_allclose(layer.adjacency.toarray(), expected)
