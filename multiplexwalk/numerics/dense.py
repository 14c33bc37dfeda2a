"""Operations on dense arrays, in place where they are square."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from multiplexwalk.runtime.threads import limit_threads

# The compiled product works on rows of this length, which fill the vector registers.
ROW_BYTES = 128


def aligned(
    n_rows: int, n_columns: int, dtype: DTypeLike, make: Callable[..., np.ndarray] = np.zeros
) -> np.ndarray:
    """An array begun on a cache line, so that a row of `ROW_BYTES` spans two lines, not three."""
    buffer = make(n_rows * n_columns + 16, dtype)
    first = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[first : first + n_rows * n_columns].reshape(n_rows, n_columns)


def invert(matrix: np.ndarray, *, positive_definite: bool = False) -> np.ndarray:
    """The inverse, in the memory of `matrix`. Cholesky's way takes half the work."""
    from scipy import linalg

    # The import may just have loaded SciPy's own BLAS, which the caller's limit has not seen.
    with limit_threads(None, n_rows=len(matrix)):
        # LAPACK works in place only on columns, and the transposes have the same inverse.
        if not positive_definite:
            return linalg.inv(matrix.T, overwrite_a=True, check_finite=False).T
        factor = linalg.cholesky(matrix.T, overwrite_a=True, check_finite=False)
        triangle = linalg.lapack.dpotri(factor, overwrite_c=True)[0].T
    triangle.flat[:: len(triangle) + 1] /= 2
    return add_transpose(triangle)


def add_transpose(matrix: np.ndarray, factor: float = 1.0) -> np.ndarray:
    """`factor * (matrix + matrix.T)` in place, in tiles that stay in the cache."""
    for start in range(0, len(matrix), 64):
        band = slice(start, start + 64)
        both = (matrix[band, start:] + matrix[start:, band].T) * factor
        matrix[band, start:], matrix[start:, band] = both, both.T
    return matrix
