"""The spectral embedding of an undirected graph."""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.eigen import leading_eigenpairs
from multiplexwalk.numerics.sparse import divide, to_dense


def graph_spectrum(adjacency: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and eigenvectors of the degree-normalised graph, without loops."""
    matrix = to_dense(adjacency)
    np.fill_diagonal(matrix, 0)
    scale = divide(1.0, np.sqrt(matrix.sum(axis=1)))
    return leading_eigenpairs(matrix * scale * scale[:, None], count)
