import numpy as np
import pytest
from scipy import sparse

import multiplexwalk as mw
from multiplexwalk.numerics import products
from multiplexwalk.numerics.spectra.pca import principal_components


@pytest.fixture
def small_bands(monkeypatch):
    """Send small tables the way of large ones."""
    monkeypatch.setattr("multiplexwalk.numerics.sparse._BAND_ENTRIES", 2000)
    monkeypatch.setattr(products, "COMPILED_ENTRIES", 0)
    monkeypatch.setattr(products, "_ENTRIES_PER_COLUMN", 20)


def counts(seed=0):
    rng = np.random.default_rng(seed)
    means = np.exp(rng.normal(-1.5, 1.5, 430) + 0.7 * rng.normal(size=(6, 430)))
    means[:, 7] = 0
    return rng.poisson(means[np.arange(450) % 6] * rng.lognormal(0, 0.3, (450, 1)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rank", [None, 3, 40])
def test_components_are_those_of_a_full_decomposition(form, rank, small_bands):
    values = np.log1p(counts()) if rank is None else np.eye(rank)[np.arange(480) % rank]
    values = values if rank is None else np.tile(values, 440 // rank)
    vectors, squares = principal_components(
        form(values), np.full((len(values), 1), len(values) ** -0.5), 50
    )
    left, singular, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    n_clear = 5 if rank is None else rank - 1
    assert len(squares) == (50 if rank is None else n_clear)
    np.testing.assert_allclose(squares[:n_clear], singular[:n_clear] ** 2)
    np.testing.assert_allclose(squares, singular[: len(squares)] ** 2, rtol=0.05)
    overlap = left[:, :n_clear].T @ vectors[:, :n_clear]
    np.testing.assert_allclose(overlap.T @ overlap, np.eye(n_clear), atol=1e-6)


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
def test_a_sparse_table_in_bands_gives_the_dense_layer_and_is_left_alone(dtype, request):
    values = counts()
    expected = mw.Multiplex.from_features({"rna": values})["rna"]
    request.getfixturevalue("small_bands")
    table = sparse.csr_array(values.astype(dtype))
    for array in (table.data, table.indices, table.indptr):
        array.flags.writeable = False
    found = mw.Multiplex.from_features({"rna": table})["rna"]
    np.testing.assert_allclose(found.adjacency.toarray(), expected.adjacency.toarray())
    assert found.info == pytest.approx(expected.info)


def test_compiled_passes_give_the_same_fusion(request):
    multiplex = mw.Multiplex.from_features(mw.datasets.planted_groups(120, (20, 20, 20)))
    expected = mw.fuse(multiplex).adjacency.toarray()
    request.getfixturevalue("small_bands")
    np.testing.assert_allclose(mw.fuse(multiplex).adjacency.toarray(), expected, rtol=1e-4)
