"""The most correlated rows of a matrix, found block by block."""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import keep_entries
from multiplexwalk.numerics.top_k import strongest
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.threads import run_threads, spans

_BLOCK_ENTRIES = 2**22
# The bytes that an edge takes until its layer is built.
_EDGE_BYTES = 100
# Rounding leaves uncorrelated profiles about this far from 0.
_ZERO = 1e-12


def correlated_rows(
    profiles: np.ndarray, count: int | None, least: float, *, signed: bool, n_jobs: int | None
) -> sparse.csr_array:
    """Each unit row's products with its `count` most alike others, if they reach `least`.

    Unless `signed`, a product is judged by its size. Single precision makes a shortlist, which is
    then measured in double.
    """
    n, width = profiles.shape
    rough = profiles.astype(np.float32)
    slack = 4 * np.finfo(np.float32).eps * width**0.5

    def search(rows: slice) -> sparse.csr_array:
        sizes = rough[rows] @ rough.T
        sizes = sizes if signed else np.abs(sizes, out=sizes)
        np.fill_diagonal(sizes[:, rows], -np.inf)
        cutoffs = np.maximum(_lower_bounds(sizes, count), least, dtype=np.float32) - 2 * slack
        own, others = np.divmod(np.flatnonzero(sizes >= cutoffs[:, None]), n)
        if len(own) * width > sizes.size * 4:
            products = (profiles[rows] @ profiles.T)[own, others]
        else:
            products = np.einsum("ij,ij->i", profiles[rows][own], profiles[others])
        products = products.clip(-1, 1)
        merits = (products if signed else abs(products)).round(12)
        found = sparse.csr_array((merits, (own, others)), shape=sizes.shape)
        found = keep_entries(found, merits >= max(least, _ZERO))
        if count is not None:
            found = strongest(found, count)
        return sparse.csr_array((products, (own, others)), sizes.shape).multiply(found > 0)

    blocks, parts, n_edges = spans(n, max(64, _BLOCK_ENTRIES // n)), [], 0
    results = run_threads(search, blocks, n_jobs=n_jobs)
    for rows, part in zip(blocks, with_progress(results, "Correlating", len(blocks)), strict=True):
        parts.append(part)
        n_edges += part.nnz
        expected = n_edges * n // min(rows.stop, n)
        job = f"a layer of about {expected // 2:,} edges"
        require_memory(_EDGE_BYTES * expected, job, "Raise the threshold, or set n_neighbors.")
    return sparse.vstack(parts, format="csr")


def _lower_bounds(sizes: np.ndarray, count: int | None) -> np.ndarray:
    """A value that `count` entries of each row reach, and few more, at the cost of one pass."""
    n_rows, n = sizes.shape
    if count is None or count >= n:
        return np.zeros(n_rows)
    n_groups = min(n, 32 * count)
    maxima = sizes[:, : n - n % n_groups].reshape(n_rows, -1, n_groups).max(axis=1)
    return np.partition(maxima, -count, axis=1)[:, -count]
