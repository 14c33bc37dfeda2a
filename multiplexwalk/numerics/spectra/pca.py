"""Principal components of a dense or sparse table, and how far each stands above its noise."""

from typing import NamedTuple

import numpy as np

from multiplexwalk.numerics.products import table_product, transposed_product
from multiplexwalk.numerics.sparse import Matrix, as_dense
from multiplexwalk.runtime.threads import limit_blas

# Up to this many rows or columns, a full decomposition is the quicker way.
_DIRECT_SIZE = 400
_BLOCK_WIDTH = 32
# The iteration ends when a step adds less than this share to the singular values that were found.
_TOLERANCE = 5e-3


class Components(NamedTuple):
    """Orthonormal `vectors` over the rows, and the sum of squares along each, descending."""

    vectors: np.ndarray
    squares: np.ndarray


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What a regression on the orthonormal columns of `basis` leaves."""
    coefficients = basis.T @ values
    # In the same layout as the values, the subtraction reads both in order.
    is_turned = values.flags.f_contiguous
    fitted = np.dot(coefficients.T, basis.T).T if is_turned else np.dot(basis, coefficients)
    return np.subtract(values, fitted, out=fitted)


def principal_components(values: Matrix, basis: np.ndarray, count: int) -> Components:
    """Those of the `residuals`, which are never formed, so a sparse table stays sparse."""
    n, width = values.shape
    is_small = min(n, width) <= max(_DIRECT_SIZE, 4 * count)
    if is_small and n <= width:
        products = residuals(as_dense(values @ values.T), basis)
        squares, vectors = np.linalg.eigh(residuals(products.T, basis))
    else:
        fitted = values.T @ basis
        if is_small:
            squares, axes = np.linalg.eigh(as_dense(values.T @ values) - fitted @ fitted.T)
        else:
            squares, axes = _leading_axes(values, fitted, count)
        squares, axes = squares[-count:], axes[:, -count:]
        vectors = residuals(
            table_product(values, axes / np.sqrt(np.maximum(squares, 1e-300))), basis
        )
    kept = slice(None, -1 - min(count, (squares > 1e-10 * squares[-1]).sum()), -1)
    return Components(vectors[:, kept].copy(), squares[kept])


def _leading_axes(values: Matrix, fitted: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Block Lanczos: the `count` largest eigenpairs, ascending, of the columns' inner products."""
    width, by_transpose = values.shape[1], transposed_product(values)
    block = np.linalg.qr(np.random.default_rng(0).standard_normal((width, _BLOCK_WIDTH))).Q
    axes, projected, found = np.empty((width, 0)), np.empty((0, 0)), 0.0
    while True:
        image = by_transpose(table_product(values, block))
        with limit_blas(1):  # what follows is too small for threads
            image -= fitted @ (fitted.T @ block)
            axes, projected = np.hstack([axes, block]), np.pad(projected, (0, _BLOCK_WIDTH))
            projected[-_BLOCK_WIDTH:] = image.T @ axes
            previous, found = found, np.sqrt(np.linalg.eigvalsh(projected)[-count:].clip(0)).sum()
            has_settled = len(projected) > count and found - previous <= _TOLERANCE * found
            if has_settled or len(projected) + _BLOCK_WIDTH > width:
                squares, rotation = np.linalg.eigh(projected)
                return squares[-count:], axes @ rotation[:, -count:]
            # Past the table's rank an image is mere rounding, which one pass would not clean.
            block = np.linalg.qr(residuals(np.linalg.qr(residuals(image, axes)).Q, axes)).Q


def noise_edge(squares: np.ndarray, total: float, n_rows: int, n_columns: int) -> float:
    """The largest sum of squares that noise would put on a component (Marchenko and Pastur).

    The noise is what the components above the edge leave of the `total`.
    """
    edge, n_above = np.inf, -1
    while (above := squares[squares > edge]).size > n_above:
        n_above = len(above)
        variance = (total - above.sum()) / max((n_rows - n_above) * (n_columns - n_above), 1)
        edge = min(edge, max(variance, 0) * (n_rows**0.5 + n_columns**0.5) ** 2)
    return edge
