"""Distances between the rows of a table, a block of rows at a time."""

from typing import Protocol

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import Matrix, as_dense, divide

Rows = slice | np.ndarray

METRICS = (
    "euclidean",
    "sqeuclidean",
    "correlation",
    "cosine",
    "anchored_cosine",
    "jaccard",
    "hamming",
    "gower",
)
# Inner products lose this share of a squared length, so anything closer is the same point.
_ROUNDING = 1e-13
# The anchor's squared length, as a share of the rows' mean squared length.
_ANCHOR = 0.1


class Space(Protocol):
    """Points, and a way to measure between them."""

    n_points: int

    def distances(self, rows: Rows) -> np.ndarray:
        """From each of `rows` to every point."""
        ...


def _transposed(points: Matrix) -> Matrix:
    """In the form that a product needs, so that no block of rows has to make that again."""
    return points.T if isinstance(points, np.ndarray) else points.T.tocsr()


def squared_lengths(points: Matrix) -> np.ndarray:
    if isinstance(points, np.ndarray):
        return np.einsum("ij,ij->i", points, points)
    return points.power(2).sum(axis=1)


def unit_rows(points: np.ndarray) -> np.ndarray:
    return points * divide(1.0, np.sqrt(squared_lengths(points)))[:, None]


def _anchored_directions(values: Matrix) -> Matrix:
    """Unit rows with one constant feature more, which keeps rows near the origin together."""
    lengths = squared_lengths(values)
    anchor = np.sqrt(_ANCHOR * lengths.mean())
    scale = divide(1.0, np.sqrt(lengths + anchor**2))[:, None]
    if not isinstance(values, np.ndarray):
        return sparse.hstack([values * scale, sparse.csr_array(anchor * scale)], format="csr")
    points = np.empty_like(values, shape=(len(values), values.shape[1] + 1))
    np.multiply(values, scale, out=points[:, :-1])
    points[:, -1:] = anchor * scale
    return points


class EuclideanSpace:
    """The metrics that rise with the Euclidean distance of suitably placed points."""

    def __init__(self, values: Matrix, metric: str) -> None:
        self.n_points, self._width = values.shape
        self._metric = metric
        # Centring a sparse row would fill it, so its mean is taken off the products instead.
        self._offsets: np.ndarray | None = None
        if metric in ("correlation", "cosine", "anchored_cosine"):
            self.points = self._on_unit_sphere(values)
            # A row without a direction is thereby at distance 1 from every other.
            self.lengths = np.ones(self.n_points)
        else:
            # A far origin would cost the inner products their precision. Whole numbers stay exact.
            is_dense = isinstance(values, np.ndarray)
            self.points = values - values[0] if is_dense else values
            self.lengths = squared_lengths(self.points)
        self._axes = _transposed(self.points)

    def _on_unit_sphere(self, values: Matrix) -> Matrix:
        if self._metric == "anchored_cosine":
            return _anchored_directions(values)
        centre = self._metric == "correlation"
        if isinstance(values, np.ndarray):
            if centre:
                values = values - values[:, :1]  # makes a constant row exactly zero
                values -= values.mean(axis=1, keepdims=True)
            return unit_rows(values)
        offsets = centre * values.sum(axis=1) / np.sqrt(self._width)
        lengths = squared_lengths(values)
        spread = lengths - offsets**2
        scale = divide(1.0, np.sqrt(np.where(spread > _ROUNDING * lengths, spread, 0)))
        self._offsets = offsets * scale
        return sparse.diags_array(scale) @ values

    def distances(self, rows: Rows) -> np.ndarray:
        products = as_dense(self.points[rows] @ self._axes)
        if self._offsets is not None:
            products -= np.outer(self._offsets[rows], self._offsets)
        return self.from_products(products, self.lengths[rows, None], self.lengths)

    def from_products(self, products: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Turn inner products into distances, in place, given both ends' squared lengths."""
        squared = products
        squared *= -2
        squared += own
        squared += other
        squared[squared < 2 * _ROUNDING * own] = 0
        if self._metric == "euclidean":
            return np.sqrt(squared, out=squared)
        if self._metric != "sqeuclidean":
            squared /= self._width if self._metric == "hamming" else 2
        return squared


class JaccardSpace:
    """For 0/1 rows: of the features that either has, the share that only one has."""

    def __init__(self, values: Matrix) -> None:
        self.n_points = values.shape[0]
        self._values, self._features = values, _transposed(values)
        self._counts = values.sum(axis=1)

    def distances(self, rows: Rows) -> np.ndarray:
        both = as_dense(self._values[rows] @ self._features)
        either = self._counts[rows, None] + self._counts - both
        return divide(either - both, either)


class GowerSpace:
    """For mixed rows: the mean difference over the features that both have.

    A number differs by its share of the feature's range, and a category code by 0 or 1.
    """

    def __init__(self, values: np.ndarray, is_category: np.ndarray) -> None:
        self.n_points = len(values)
        ranges = np.fmax.reduce(values) - np.fmin.reduce(values)
        self._features = np.ascontiguousarray(
            (values * np.where(is_category, 1, divide(1, ranges))).T
        )

    def distances(self, rows: Rows) -> np.ndarray:
        shape = (self._features[0, rows].size, self.n_points)
        total, n_shared = np.zeros(shape), np.zeros(shape)
        for feature in self._features:
            difference = np.minimum(np.abs(feature[rows, None] - feature), 1)
            is_shared = ~np.isnan(difference)
            np.add(total, difference, out=total, where=is_shared)
            n_shared += is_shared
        return np.where(n_shared > 0, divide(total, n_shared), 1.0)


def all_distances(space: Space) -> np.ndarray:
    """The full, exactly symmetric distance matrix."""
    distances = space.distances(slice(None))
    distances = np.minimum(distances, distances.T)
    np.fill_diagonal(distances, 0)
    return distances
