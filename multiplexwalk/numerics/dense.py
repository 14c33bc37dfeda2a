"""Operations on square arrays, in place."""

import numpy as np

_SMALLEST_BLOCK = 96


def invert(matrix: np.ndarray, *, symmetric: bool = False) -> np.ndarray:
    """Invert in place, by halves. It does not pivot, so the diagonal must dominate.

    LAPACK takes half as long again, and twice as long where symmetry can be used.
    """
    if len(matrix) <= _SMALLEST_BLOCK:
        matrix[:] = np.linalg.inv(matrix)
        return matrix
    half = len(matrix) // 2
    a, b = matrix[:half, :half], matrix[:half, half:]
    c, d = matrix[half:, :half], matrix[half:, half:]
    invert(a, symmetric=symmetric)
    solved = a @ b
    d -= c @ solved
    invert(d, symmetric=symmetric)
    np.negative(solved @ d, out=b)
    c[:] = b.T if symmetric else -(d @ (c @ a))
    a -= solved @ c
    return matrix


def add_transpose(matrix: np.ndarray, factor: float = 1.0) -> np.ndarray:
    """`factor * (matrix + matrix.T)` in place, in tiles that stay in the cache."""
    for start in range(0, len(matrix), 64):
        band = slice(start, start + 64)
        both = (matrix[band, start:] + matrix[start:, band].T) * factor
        matrix[band, start:], matrix[start:, band] = both, both.T
    return matrix
