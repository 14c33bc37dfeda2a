"""Gaussian groups that share one covariance: a few factors, and each feature's own noise."""

from typing import NamedTuple

import numpy as np

from multiplexwalk.numerics.sparse import divide, indicators
from multiplexwalk.numerics.spectra.pca import noise_edge, principal_components

_MAX_FACTORS = 40
# A feature's variance is drawn towards the usual one with the weight of this many samples.
_PRIOR_SAMPLES = 4


class Discriminant(NamedTuple):
    """Of standardised features. A group that it does not know has a row of NaN in `centres`."""

    centres: np.ndarray
    loadings: np.ndarray
    noise: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, codes: np.ndarray, is_known: np.ndarray) -> "Discriminant":
        """From samples whose gaps are NaN. Only the groups that are `is_known` get a centre."""
        is_seen, members = ~np.isnan(values), indicators(codes, len(is_known))
        values = np.where(is_seen, values, 0)
        counts = members @ is_seen
        means = divide(members @ values, counts)
        rests = np.where(is_seen, values - means[codes], 0)
        freedom = np.maximum(counts.sum(axis=0) - (counts > 0).sum(axis=0), 0)
        squares = np.einsum("ij,ij->j", rests, rests)
        usual = max(squares.sum() / max(freedom.sum(), 1), 1e-6)
        variances = (squares + _PRIOR_SAMPLES * usual) / (freedom + _PRIOR_SAMPLES)
        loadings = _factors(rests / variances**0.5, int(freedom.max()))
        noise = max(1 - np.square(loadings).sum(axis=1).mean(), 1e-3) * variances
        # Each feature's differences are believed as far as they exceed what chance gives.
        between = (counts * means**2).sum(axis=0) / max(len(np.unique(codes)) - 1, 1)
        belief = 1 - divide(variances, np.maximum((between + between.mean()) / 2, variances))
        centres = np.where(is_known[:, None], means * np.maximum(belief, 0.1), np.nan)
        return cls(centres, loadings * variances[:, None] ** 0.5, noise)

    def squared_distances(self, values: np.ndarray) -> np.ndarray:
        """Mahalanobis', of samples by groups. A feature that a sample lacks is left out."""
        is_seen = ~np.isnan(values)
        squares = np.empty((len(values), len(self.centres)))
        patterns: dict[bytes, list[int]] = {}
        for row, pattern in enumerate(np.packbits(is_seen, axis=1)):
            patterns.setdefault(pattern.tobytes(), []).append(row)
        for rows in patterns.values():
            seen = is_seen[rows[0]]
            scales = self.noise[seen] ** -0.5
            loadings = self.loadings[seen] * scales[:, None]
            sizes, axes = np.linalg.eigh(loadings.T @ loadings)
            shrinking = loadings @ (axes / np.sqrt(1 + sizes))
            points, centres = values[np.ix_(rows, seen)] * scales, self.centres[:, seen] * scales
            squares[rows] = _squares(points, centres) - _squares(
                points @ shrinking, centres @ shrinking
            )
        return np.maximum(squares, 0)


def _factors(rests: np.ndarray, freedom: int) -> np.ndarray:
    """The loadings of the components that stand above the noise, less the noise in them."""
    n, width = rests.shape
    if width < 2 or freedom < 3 or not rests.any():
        return np.zeros((width, 0))
    count = min(_MAX_FACTORS, freedom // 2, width - 1)
    vectors, squares = principal_components(rests, np.zeros((n, 0)), count)
    edge = noise_edge(squares, np.square(rests).sum(), freedom, width)
    kept = squares > edge
    of_noise = edge * max(freedom, width) / (freedom**0.5 + width**0.5) ** 2
    return (
        rests.T
        @ vectors[:, kept]
        * np.sqrt((1 - of_noise / squares[kept]) / (freedom + _PRIOR_SAMPLES))
    )


def _squares(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    lengths = np.square(points).sum(axis=1, keepdims=True) + np.square(centres).sum(axis=1)
    return np.maximum(lengths - 2 * points @ centres.T, 0)
