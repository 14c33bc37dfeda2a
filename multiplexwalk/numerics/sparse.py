"""Small operations on CSR matrices. None of them changes its argument."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import TypeAlias, cast

import numpy as np
from scipy import sparse

from multiplexwalk.runtime.threads import run_threads, spans

Matrix: TypeAlias = np.ndarray | sparse.csr_array

# So many entries, and a few arrays made from them, stay in the cache.
_BAND_ENTRIES = 2**18


def index_type(largest: int) -> type[np.integer]:
    return np.int32 if largest < 2**31 else np.int64


def entry_rows(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=matrix.indices.dtype), np.diff(matrix.indptr))


def row_bands(matrix: Matrix, per_column: int = 8) -> list[slice]:
    """Runs of rows with about as many stored values each: the tasks of a pass in threads.

    A pass may make a value for each column of each band, so a band has `per_column` for each.
    """
    n_rows, size = matrix.shape[0], max(_BAND_ENTRIES, per_column * matrix.shape[1])
    if isinstance(matrix, np.ndarray):
        return spans(n_rows, size // max(matrix.shape[1], 1))
    cuts = matrix.indptr.searchsorted(np.arange(size, matrix.nnz, size))
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts.tolist(), n_rows}))]


def stored_span(matrix: Matrix, rows: slice) -> slice:
    """Where these consecutive rows lie among the `stored` values."""
    if isinstance(matrix, np.ndarray):
        return rows
    return slice(matrix.indptr[rows.start], matrix.indptr[rows.stop])


def band[M: Matrix](matrix: M, rows: slice) -> M:
    """A view of consecutive rows. SciPy's slicing and its constructor would both copy them."""
    if isinstance(matrix, np.ndarray):
        return cast(M, matrix[rows])
    indptr, entries = matrix.indptr[rows.start : rows.stop + 1], stored_span(matrix, rows)
    part = sparse.csr_array((len(indptr) - 1, matrix.shape[1]), dtype=matrix.dtype)
    part.data, part.indices = matrix.data[entries], matrix.indices[entries]
    part.indptr = indptr - indptr[0]
    return part


def map_bands[M: Matrix, Result](function: Callable[[M], Result], matrix: M) -> Iterator[Result]:
    """`function` of each of the `row_bands`, in order."""
    if len(bands := row_bands(matrix)) < 2:
        return iter([function(matrix)])
    return run_threads(lambda rows: function(band(matrix, rows)), bands)


def sums_of(function: Callable[[np.ndarray], np.ndarray], matrix: Matrix, axis: int) -> np.ndarray:
    """`function(matrix).sum(axis)` without a copy of the whole. It sees only `stored` values."""
    sums = map_bands(lambda part: with_stored(part, function(stored(part))).sum(axis=axis), matrix)
    return np.concatenate(list(sums)) if axis else reduce(np.add, sums)


def with_data(matrix: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    """The same pattern with other values."""
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def keep_entries(matrix: sparse.csr_array, keep: np.ndarray) -> sparse.csr_array:
    """The stored entries at which `keep` is true."""
    kept = np.flatnonzero(keep)
    indptr = np.searchsorted(kept, matrix.indptr).astype(matrix.indptr.dtype)
    return sparse.csr_array((matrix.data[kept], matrix.indices[kept], indptr), shape=matrix.shape)


def without_diagonal(matrix: sparse.csr_array) -> sparse.csr_array:
    if not matrix.diagonal().any():
        return matrix
    return keep_entries(matrix, matrix.indices != entry_rows(matrix))


def divide(numerator: np.ndarray | float, denominator: np.ndarray) -> np.ndarray:
    """Divide, with zero wherever the denominator is zero."""
    quotient = np.zeros(np.broadcast_shapes(np.shape(numerator), denominator.shape))
    return np.divide(numerator, denominator, out=quotient, where=denominator != 0)


def diagonal(values: np.ndarray) -> sparse.csr_array:
    return from_rows(np.arange(len(values))[:, None], values[:, None], len(values))


def indicators(codes: np.ndarray, n_codes: int) -> sparse.csr_array:
    """Codes by items, with a one where the item has the code."""
    items = np.arange(len(codes))
    return sparse.csr_array((np.ones(len(codes)), (codes, items)), shape=(n_codes, len(codes)))


def stack(blocks: Sequence[Matrix], axis: int) -> Matrix:
    """Join the blocks along `axis`, into a sparse matrix if any of them is one."""
    if not any(map(sparse.issparse, blocks)):
        return np.concatenate(blocks, axis=axis)
    return (sparse.hstack if axis else sparse.vstack)(list(map(sparse.csr_array, blocks)), "csr")


def block_diagonal(
    blocks: Sequence[sparse.csr_array], below: sparse.csr_array | None = None
) -> sparse.csr_array:
    """Like `sparse.block_diag`, but far quicker, and with further rows `below`."""
    firsts = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
    index, width = index_type(firsts[-1]), firsts.pop()
    moved = [
        sparse.csr_array(
            (block.data, np.add(block.indices, first, dtype=index), block.indptr),
            shape=(block.shape[0], width),
        )
        for block, first in zip(blocks, firsts, strict=True)
    ]
    return sparse.vstack(moved if below is None else [*moved, below], format="csr")


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_data(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def scale_columns(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_data(matrix, matrix.data * factors[matrix.indices])


def normalize_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Divide each row by its sum; an empty row stays empty."""
    sums = matrix.sum(axis=1)
    # The reciprocal of a tiny sum can overflow where the quotient does not.
    return with_data(matrix, matrix.data / np.repeat(sums + (sums == 0), np.diff(matrix.indptr)))


def from_rows(columns: np.ndarray, values: np.ndarray, n_columns: int) -> sparse.csr_array:
    """A matrix whose row i holds `values[i]` at `columns[i]`."""
    n_rows, width = values.shape
    dtype = index_type(max(values.size, n_columns))
    indptr = np.arange(n_rows + 1, dtype=dtype) * width
    indices = np.broadcast_to(columns, values.shape).astype(dtype, order="C").ravel()
    return sparse.csr_array((values.ravel(), indices, indptr), shape=(n_rows, n_columns))


def from_dense(values: np.ndarray) -> sparse.csr_array:
    """Like `csr_array(values)`, but far quicker on a full matrix, whose memory it may share."""
    matrix = from_rows(np.arange(values.shape[1]), values, values.shape[1])
    return matrix if matrix.data.all() else keep_entries(matrix, matrix.data != 0)


def as_dense(matrix: Matrix) -> np.ndarray:
    """A dense matrix as it is, and a copy of a sparse one."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def stored(matrix: Matrix) -> np.ndarray:
    """The values that a matrix holds, which for a sparse one leaves out its zeros."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def with_stored(matrix: Matrix, values: np.ndarray) -> Matrix:
    """The matrix with other `stored` values."""
    return values if isinstance(matrix, np.ndarray) else with_data(matrix, values)


def by_column(matrix: Matrix, values: np.ndarray) -> np.ndarray:
    """A value for each column, in a shape that goes with the `stored` values."""
    return values if isinstance(matrix, np.ndarray) else values[matrix.indices]


def by_row(matrix: Matrix, values: np.ndarray) -> np.ndarray:
    """A value for each row, in a shape that goes with the `stored` values."""
    if isinstance(matrix, np.ndarray):
        return values[:, None]
    return np.repeat(values, np.diff(matrix.indptr))


def to_dense(matrix: sparse.csr_array) -> np.ndarray:
    """Like `matrix.toarray()`, but far quicker on a full matrix."""
    if matrix.nnz == matrix.shape[0] * matrix.shape[1] and matrix.has_canonical_format:
        return matrix.data.reshape(matrix.shape).copy()
    return matrix.toarray()


def relabel(matrix: sparse.csr_array, positions: np.ndarray, size: int) -> sparse.csr_array:
    """Move node i to `positions[i]` in a square matrix of `size`; a position of -1 drops it."""
    if size == matrix.shape[0] and np.array_equal(positions, np.arange(size)):
        return matrix
    kept = np.flatnonzero(positions >= 0)
    rows = matrix[kept[np.argsort(positions[kept], kind="stable")]]
    indptr = np.zeros(size + 1, dtype=rows.indptr.dtype)
    indptr[np.sort(positions[kept]) + 1] = np.diff(rows.indptr)
    np.cumsum(indptr, out=indptr)
    columns = positions.astype(rows.indices.dtype)[rows.indices]
    moved = sparse.csr_array((rows.data, columns, indptr), shape=(size, size))
    if len(kept) < len(positions):
        moved = keep_entries(moved, columns >= 0)
    list(map_bands(lambda part: part.sort_indices(), moved))
    return moved


def symmetrize(directed: sparse.csr_array, *, mutual: bool = False) -> sparse.csr_array:
    """Keep a link that either end chose, or with `mutual` one that both did."""
    return directed.minimum(directed.T) if mutual else directed.maximum(directed.T)
