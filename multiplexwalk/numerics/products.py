"""A sparse matrix times a few dense columns, in compiled code where their shape allows."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.dense import ROW_BYTES, aligned
from multiplexwalk.numerics.sparse import Matrix, band, entry_rows, row_bands, stored_span
from multiplexwalk.runtime.threads import run_threads, spans

# Below this many entries, a matrix's products do not repay the loading of numba.
COMPILED_ENTRIES = 400_000
# A transposed band has so many entries for each column, so that adding up the bands costs little.
_ENTRIES_PER_COLUMN = 400
_CACHED_ENTRIES = 2**16


def sparse_product(matrix: sparse.csr_array, columns: np.ndarray) -> np.ndarray:
    """`matrix @ columns`. This may load numba, which only a large job repays."""
    if columns.shape[1] * columns.itemsize != ROW_BYTES:
        return matrix @ columns
    return band_product(matrix, np.ascontiguousarray(columns), slice(0, matrix.shape[0]))


def band_product(matrix: sparse.csr_array, columns: np.ndarray, rows: slice) -> np.ndarray:
    """`matrix[rows] @ columns`, for C-ordered `columns` whose rows have `ROW_BYTES`."""
    from multiplexwalk.numerics.vector_product import multiply_rows

    result = np.empty((rows.stop - rows.start, columns.shape[1]), columns.dtype)
    indptr = matrix.indptr[rows.start : rows.stop + 1]
    multiply_rows(indptr, matrix.indices, matrix.data, columns, 1.0, result)
    return result


def edge_products(adjacency: sparse.csr_array, points: np.ndarray) -> np.ndarray:
    """Sets by edges: the inner product of each edge's ends, from nodes by sets by axes."""
    rows, (_, n_sets, width) = entry_rows(adjacency), points.shape
    products, multiply = np.empty((n_sets, adjacency.nnz), points.dtype), _end_products
    size = _CACHED_ENTRIES // (n_sets * width)
    if adjacency.nnz >= COMPILED_ENTRIES:
        from multiplexwalk.numerics.vector_product import end_products

        multiply, size = partial(end_products, axes=tuple(range(width))), _CACHED_ENTRIES

    def fill(edges: slice) -> None:
        products[:, edges] = multiply(points, rows[edges], adjacency.indices[edges]).T

    list(run_threads(fill, spans(adjacency.nnz, size)))
    return products


def _end_products(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("esa,esa->es", points.take(first, axis=0), points.take(second, axis=0))


def table_product(table: Matrix, columns: np.ndarray) -> np.ndarray:
    """`table @ columns`, of any width. The threads share the rows of a large sparse table."""
    if isinstance(table, np.ndarray) or table.nnz < COMPILED_ENTRIES:
        return table @ columns
    multiply = partial(_by_panels, table, _panels(columns))
    return np.vstack(list(run_threads(multiply, row_bands(table))))[:, : columns.shape[1]]


def transposed_product(table: Matrix) -> Callable[[np.ndarray], np.ndarray]:
    """The function `table.T @ columns`. A band of rows at a time keeps the columns in the cache."""
    if isinstance(table, np.ndarray) or table.nnz < COMPILED_ENTRIES:
        return table.T.__matmul__
    # The system gets one large array back when it is freed, as it would not many small ones.
    data, indices = np.empty_like(table.data), np.empty_like(table.indices)

    def turn(rows: slice) -> tuple[slice, sparse.csr_array]:
        part, entries = sparse.csr_array(band(table, rows).T), stored_span(table, rows)
        data[entries], indices[entries] = part.data, part.indices
        part.data, part.indices = data[entries], indices[entries]
        return rows, part

    turned = list(run_threads(turn, row_bands(table, _ENTRIES_PER_COLUMN)))

    def multiply(columns: np.ndarray) -> np.ndarray:
        def of_band(task: tuple[slice, sparse.csr_array]) -> np.ndarray:
            rows, part = task
            return _by_panels(part, _panels(columns[rows]), slice(0, part.shape[0]))

        return reduce(np.add, run_threads(of_band, turned))[:, : columns.shape[1]]

    return multiply


def _panels(columns: np.ndarray) -> list[np.ndarray]:
    """The columns in arrays whose rows have `ROW_BYTES`, the last filled up with zeros."""
    width, panels = ROW_BYTES // columns.itemsize, []
    for part in spans(columns.shape[1], width):
        panels.append(aligned(len(columns), width, columns.dtype))
        panels[-1][:, : part.stop - part.start] = columns[:, part]
    return panels


def _by_panels(matrix: sparse.csr_array, panels: list[np.ndarray], rows: slice) -> np.ndarray:
    return np.hstack([band_product(matrix, panel, rows) for panel in panels])
