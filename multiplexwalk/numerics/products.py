"""A sparse matrix times a few dense columns."""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.blocks import WIDTH


def sparse_product(matrix: sparse.csr_array, columns: np.ndarray, *, compiled: bool) -> np.ndarray:
    """`matrix @ columns`. Ask for `compiled` code only if the whole job repays loading it."""
    if not compiled or columns.shape[1] != WIDTH:
        return matrix @ columns
    from multiplexwalk.numerics.sweeps import _multiply

    product = np.empty((matrix.shape[0], WIDTH))
    _multiply(
        matrix.indptr, matrix.indices, matrix.data, np.ascontiguousarray(columns), 1.0, product
    )
    return product
