"""The leading eigenvectors of a symmetric matrix."""

import numpy as np
from scipy import linalg


def leading_eigenpairs(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    n = len(matrix)
    values, vectors = linalg.eigh(matrix, subset_by_index=(n - count, n - 1), check_finite=False)
    return values[::-1], vectors[:, ::-1]
