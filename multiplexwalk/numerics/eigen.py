"""The leading eigenpairs of a normalised graph, whose eigenvalues lie in [-1, 1]."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.parallel import run_threads, spans

Operator = Callable[[np.ndarray], np.ndarray]

# Up to this size a full decomposition is the quicker way.
_DIRECT_SIZE = 320
_FILTER_DEGREE = 8
_MAX_ROUNDS = 25
_BAND_ENTRIES = 400_000


def leading_eigenpairs(
    matrix: np.ndarray | sparse.csr_array, count: int, tolerance: float, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues, descending, and their vectors.

    A large matrix is solved by Chebyshev-filtered subspace iteration, which unlike Lanczos finds
    every copy of a repeated eigenvalue. It stops when no eigenvalue still moves by `tolerance`
    times the spread of those found.
    """
    n = matrix.shape[0]
    if n <= max(_DIRECT_SIZE, 6 * count):
        values, vectors = np.linalg.eigh(matrix.toarray() if sparse.issparse(matrix) else matrix)
        return values[: -count - 1 : -1], vectors[:, : -count - 1 : -1]
    multiply = _operator(matrix.astype(np.float32), n_jobs)
    # Spare vectors keep the last wanted ones from converging slowly.
    block = np.random.default_rng(0).random((n, count + count // 2), dtype=np.float32) - 0.5
    values, floor = np.zeros(block.shape[1]), 0.0
    for _ in range(_MAX_ROUNDS):
        previous = values
        values, block = _rayleigh_ritz(multiply, _filter(multiply, block, floor))
        if np.abs(values - previous)[:count].max() <= tolerance * (1 - values[-1]) + 1e-6:
            break
        floor = max(values[-1], 0.0)
    return values[:count], block[:, :count]


def _operator(matrix: np.ndarray | sparse.csr_array, n_jobs: int | None) -> Operator:
    if isinstance(matrix, np.ndarray) or matrix.nnz < 2 * _BAND_ENTRIES:
        return lambda block: matrix @ block
    n = matrix.shape[0]
    bands = [(rows, matrix[rows]) for rows in spans(n, n * _BAND_ENTRIES // matrix.nnz)]

    def multiply(block: np.ndarray) -> np.ndarray:
        product = np.empty_like(block)
        list(
            run_threads(
                lambda band: product.__setitem__(band[0], band[1] @ block), bands, n_jobs=n_jobs
            )
        )
        return product

    return multiply


def _filter(multiply: Operator, block: np.ndarray, floor: float) -> np.ndarray:
    """Apply the polynomial that grows fastest above `floor` while staying small below it."""
    centre, radius = float(floor - 1) / 2, float(floor + 1) / 2
    # Single precision loses the weakest vectors if the strongest gain more than this.
    degree = int(np.log(2e4) / np.arccosh(max((1 - centre) / radius, 1 + 1e-6)))
    before, current = block, (multiply(block) - centre * block) / radius
    for _ in range(min(degree, _FILTER_DEGREE) - 1):
        after = multiply(current)
        after -= centre * current
        after *= 2 / radius
        after -= before
        before, current = current, after
    return current


def _rayleigh_ritz(multiply: Operator, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best eigenpairs within the span of `block`."""
    product = multiply(block)
    gram, projected = np.zeros((2, block.shape[1], block.shape[1]))
    for rows in spans(len(block), 4096):
        precise = block[rows].astype(float)
        gram += precise.T @ precise
        projected += precise.T @ product[rows]
    sizes, axes = np.linalg.eigh(gram)
    whiten = axes / np.sqrt(np.maximum(sizes, 1e-12 * sizes[-1]))
    values, rotation = np.linalg.eigh(whiten.T @ (projected + projected.T) @ whiten / 2)
    return values[::-1], block @ (whiten @ rotation[:, ::-1]).astype(np.float32)
