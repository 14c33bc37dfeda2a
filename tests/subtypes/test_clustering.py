import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import multiplexwalk as mw
from multiplexwalk.numerics.spectra import eigen
from multiplexwalk.numerics.spectra.clustering import graph_spectrum


def cliques(*sizes):
    return mw.Layer.from_adjacency(block_diag(*(np.ones((size, size)) for size in sizes)))


@pytest.mark.parametrize("method", ["spectral", "leiden"])
@pytest.mark.parametrize(("n_samples", "n_groups"), [(60, 2), (200, 5), (900, 9)])
def test_planted_groups_and_their_number_are_found(n_samples, n_groups, method):
    cohort = mw.datasets.planted_groups(n_samples, n_groups=n_groups, separation=8)
    fused = mw.fuse(mw.Multiplex.from_features(cohort.tables))
    assert adjusted_rand_score(cohort.labels, mw.cluster(fused, method=method).labels) > 0.99
    assert mw.cluster(fused, n_groups + 1, method="spectral").n_clusters == n_groups + 1


def test_leiden_reaches_a_given_number():
    fused = mw.fuse(mw.Multiplex.from_features(mw.datasets.load_acc().tables))
    assert [mw.cluster(fused, k, method="leiden").n_clusters for k in (2, 5)] == [2, 5]


def test_clusters_need_not_be_round():
    points, moons = make_moons(400, noise=0.06, random_state=0)
    assert adjusted_rand_score(moons, mw.cluster(mw.Layer.from_features(points), 2).labels) == 1


@pytest.mark.parametrize("renumber_above", [0, 10**6])
@pytest.mark.parametrize("n_parts", [1, 4])
def test_the_iterative_spectrum_matches_a_full_decomposition(n_parts, renumber_above, monkeypatch):
    monkeypatch.setattr(eigen, "_CACHED_BLOCK_ROWS", renumber_above)
    parts = [
        nx.connected_watts_strogatz_graph(600 // n_parts, 8, 0.1, seed=i) for i in range(n_parts)
    ]
    graph = nx.disjoint_union_all(parts)
    values, vectors = graph_spectrum(nx.to_scipy_sparse_array(graph, dtype=float), 16)
    expected = 1 - np.sort(nx.normalized_laplacian_spectrum(graph))[:16]
    np.testing.assert_allclose(values, expected, atol=2e-4)
    laplacian = nx.normalized_laplacian_matrix(graph)
    np.testing.assert_allclose(laplacian @ vectors, vectors * (1 - values), atol=5e-3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 14), st.sampled_from([0.1, 0.4, 1]))
@pytest.mark.filterwarnings("ignore::multiplexwalk.DataWarning")
def test_always_that_many_clusters_by_size_in_any_row_order(seed, n_clusters, density):
    rng = np.random.default_rng(seed)
    matrix = pd.DataFrame((rng.random((14, 14)) < density).astype(float))
    order = rng.permutation(14)
    labels = mw.cluster(mw.Layer.from_adjacency(matrix), n_clusters).labels
    sizes = labels.value_counts().sort_index()
    assert list(sizes.index) == list(range(1, n_clusters + 1))
    assert sizes.is_monotonic_decreasing
    shuffled = mw.cluster(mw.Layer.from_adjacency(matrix.iloc[order, order]), n_clusters).labels
    assert shuffled.sort_index().tolist() == labels.tolist()


def test_components_stay_whole():
    layer = cliques(9, 8, 5, 3)
    assert mw.cluster(layer).sizes.tolist() == [9, 8, 5, 3]
    assert mw.cluster(layer, 2).labels.tolist() == [2] * 9 + [1] * 13 + [2] * 3
    assert mw.cluster(cliques(*[30] * 20)).n_clusters == 20


def test_an_isolated_sample_is_reported_and_takes_no_cluster():
    with pytest.warns(mw.DataWarning, match="1 node without any edge"):
        assert mw.cluster(cliques(8, 6, 1), 2).sizes.tolist() == [8, 7]


def test_the_diagonal_is_ignored():
    matrix = np.random.default_rng(0).random((30, 30))
    first, second = (
        mw.Layer.from_adjacency(matrix + np.diag(d)) for d in (np.zeros(30), np.arange(30) * 1e3)
    )
    pd.testing.assert_series_equal(mw.cluster(first, 3).labels, mw.cluster(second, 3).labels)


def test_bad_requests():
    with pytest.raises(mw.InputError, match="9 clusters cannot be made of 8"):
        mw.cluster(cliques(8), 9)
    with pytest.raises(mw.InputError, match="n_clusters must be a whole number"):
        mw.cluster(cliques(8), 0)
    with pytest.raises(mw.InputError, match="links no two nodes"):
        mw.cluster(cliques(1, 1, 1))
    with pytest.raises(mw.InputError, match=r"mw\.fuse"):
        mw.cluster(mw.Multiplex({"a": cliques(8)}))


def two_rings(size):
    ring = np.column_stack([np.arange(size), np.roll(np.arange(size), 1), np.ones(size)])
    edges = np.vstack([ring, ring + np.array([size, size, 0]), [0, size, 1e-3]])
    return mw.Layer.from_edges(pd.DataFrame(edges).astype({0: int, 1: int}))


@pytest.mark.parametrize("size", [200, 1000, 5000])
def test_two_long_rings_are_cut_at_their_bridge(size):
    labels = mw.cluster(two_rings(size), 2).labels
    assert mw.compare_labels(labels, labels.index.to_numpy() // size).ari == 1


def test_eigenvalues_that_do_not_settle_are_an_error(monkeypatch):
    monkeypatch.setattr(eigen, "_STAGES", eigen._STAGES[:1])
    with pytest.raises(mw.ConvergenceError, match="did not settle"):
        mw.cluster(two_rings(5000), 2)


@pytest.mark.parametrize("n_groups", [2, 3, 5])
def test_separate_groups_are_not_sliced_along_a_gradient(n_groups):
    rng, groups = np.random.default_rng(n_groups), np.arange(300) % n_groups
    table = rng.normal(size=(300, 100)) + 0.7 * rng.normal(size=(n_groups, 100))[groups]
    table += 0.5 * np.outer(rng.normal(size=300), rng.normal(size=100))
    assert mw.cluster(mw.fuse(mw.Multiplex.from_features({"x": table}))).n_clusters == n_groups
