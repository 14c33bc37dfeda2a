"""The leading eigenpairs of a normalised graph, whose eigenvalues lie in [-1, 1]."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from multiplexwalk.errors import ConvergenceError
from multiplexwalk.numerics.dense import ROW_BYTES, aligned
from multiplexwalk.numerics.products import COMPILED_ENTRIES, band_product
from multiplexwalk.numerics.sparse import Matrix, as_dense, row_bands, stored, with_stored
from multiplexwalk.numerics.spectra.lanczos import quadrature
from multiplexwalk.runtime.threads import ThreadPool, limit_threads

# Up to this size a full decomposition is the quicker way.
_DIRECT_SIZE = 160
# The type, the filter's highest degree and the most rounds of each stage. Nearly every graph ends
# in the first. Chains and rings, whose eigenvalues crowd against 1, need the second.
_STAGES = ((np.float32, 8, 25), (np.float64, 2_000, 40))
# A block of more rows than this outgrows the last cache.
_CACHED_BLOCK_ROWS = 50_000
# The iteration carries spare vectors, without which the last wanted ones converge slowly.
_BLOCK_WIDTH = 32
_LANCZOS_STEPS = 12


def leading_eigenpairs(
    matrix: Matrix, count: int, tolerance: float, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues, descending, and their vectors.

    A large matrix is solved by Chebyshev-filtered subspace iteration, which unlike Lanczos finds
    every copy of a repeated eigenvalue. It stops when no residual exceeds `tolerance` times the
    spread of the values found, or when rounding hides their progress.
    """
    n = matrix.shape[0]
    if n <= max(_DIRECT_SIZE, 6 * count):
        values, vectors = np.linalg.eigh(as_dense(matrix))
        return values[: -count - 1 : -1], vectors[:, : -count - 1 : -1]
    restore: np.ndarray | slice = slice(None)
    if n > _CACHED_BLOCK_ROWS and not isinstance(matrix, np.ndarray):
        matrix, restore = _neighbors_together(matrix)
    width = max(_BLOCK_WIDTH, count + count // 2)
    block = np.random.default_rng(0).random((n, width), np.float32) - 0.5
    # Beside sparse products, BLAS's threads have too little to do and only get in the way.
    with limit_threads(n_jobs) if isinstance(matrix, np.ndarray) else ThreadPool(n_jobs) as pool:
        for dtype, max_degree, n_rounds in _STAGES:
            subspace = _Subspace(matrix, block, dtype, pool)
            del block
            lowest, floor = subspace.unwanted_range()
            wanted = np.ones(count)
            for _ in range(n_rounds):
                subspace.filter(lowest, floor, max(wanted[-1], 0), max_degree)
                (values, residuals), block = subspace.rotate(), subspace.block
                # A negative value may be one that the estimate of the lowest has missed.
                lowest, floor = (lowest, max(floor, values[-1])) if values[-1] > 0 else (-1, 0)
                movement, wanted = abs(values[:count] - wanted).max(), values[:count]
                is_close = residuals[:count].max() <= tolerance * (1 - floor)
                if is_close or movement <= resolution(block):
                    return wanted, block[restore, :count]
    raise ConvergenceError(
        f"the eigenvalues of a network of {n:,} nodes did not settle, as happens on very long "
        "chains. Link each node to more neighbours, or cluster with method='leiden'."
    )


def resolution(vectors: np.ndarray) -> float:
    """The smallest difference of eigenvalues that vectors of this type can show."""
    return 1e-6 if vectors.dtype == np.float32 else 1e-12


def _neighbors_together(matrix: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """Renumber so that products find their rows in the cache; also return the new numbers."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
    numbers = order.argsort().astype(matrix.indices.dtype)
    rows = matrix[order]
    return sparse.csr_array((rows.data, numbers[rows.indices], rows.indptr), rows.shape), numbers


class _Subspace:
    """A `block` of vectors, which `filter` and `rotate` bring closer to the leading ones."""

    def __init__(
        self, matrix: Matrix, block: np.ndarray, dtype: DTypeLike, pool: ThreadPool | None
    ) -> None:
        self.block, self._spare = (aligned(len(block), block.shape[1], dtype) for _ in range(2))
        self.block[:] = block
        self._matrix = with_stored(matrix, stored(matrix).astype(dtype, copy=False))
        is_compiled = self.block[0].nbytes == ROW_BYTES and matrix.size >= COMPILED_ENTRIES
        self._pool = pool if is_compiled else None

    def unwanted_range(self) -> tuple[float, float]:
        """From below all the eigenvalues, up to a value that surely a block's worth exceed."""
        n, width = self.block.shape
        probe = self.block[:, :1] / np.linalg.norm(self.block[:, 0])
        (values,), (shares,), (errors,) = quadrature(self._matrix.__matmul__, probe, _LANCZOS_STEPS)
        n_above = n * (1 - shares.cumsum())
        lowest = np.clip(values[0] - errors[0], -1, -1 / n)
        return lowest, values.max(where=n_above >= 2 * width, initial=0)

    def filter(self, lowest: float, floor: float, wanted: float, max_degree: int) -> None:
        """Apply the polynomial that grows fastest above `floor` while staying small below it."""
        # The least `wanted` value must gain too, though its copies may reach down to the floor.
        floor = min(floor, wanted - (wanted - lowest) / max_degree**2)
        centre, radius = float(floor + lowest) / 2, float(floor - lowest) / 2
        # Single precision loses the weakest vectors if the strongest gain more than this.
        degree = int(np.log(2e4) / np.arccosh(max((1 - centre) / radius, 1 + 1e-12)))

        def recur(rows: slice, product: np.ndarray, is_first: bool) -> None:
            product -= centre * self.block[rows]
            product *= (1 if is_first else 2) / radius
            np.subtract(product, 0 if is_first else self._spare[rows], out=self._spare[rows])

        for step in range(min(degree, max_degree)):
            self._with_product(partial(recur, is_first=not step))
            self.block, self._spare = self._spare, self.block

    def rotate(self) -> tuple[np.ndarray, np.ndarray]:
        """Make the block the best eigenvectors within its span: their values and residuals."""

        # Values near 1 keep their digits as those of the Laplacian.
        def inner_products(rows: slice, product: np.ndarray) -> np.ndarray:
            block = self.block[rows].astype(float)
            change = block - product
            return np.array([block.T @ block, block.T @ change, change.T @ change])

        gram, projected, squared = np.sum(self._with_product(inner_products), axis=0)
        sizes, axes = np.linalg.eigh(gram)
        whiten = axes / np.sqrt(np.maximum(sizes, 1e-12 * sizes[-1]))
        rates, rotation = np.linalg.eigh(whiten.T @ (projected + projected.T) @ whiten / 2)
        turn = whiten @ rotation
        residuals = np.sqrt(abs((turn * (squared @ turn)).sum(axis=0) - rates**2))
        turned = np.matmul(self.block, turn.astype(self.block.dtype), out=self._spare)
        self.block, self._spare = turned, self.block
        return 1 - rates, residuals

    def _with_product[Result](self, use: Callable[[slice, np.ndarray], Result]) -> list[Result]:
        """Hand each band of the matrix times the block to `use`, while it is in the cache."""
        bands = row_bands(self._matrix, per_column=0)
        if self._pool is None:
            product = self._matrix @ self.block
            return [use(rows, product[rows]) for rows in bands]
        matrix, block = self._matrix, self.block
        return list(
            self._pool.map(lambda rows: use(rows, band_product(matrix, block, rows)), bands)
        )
