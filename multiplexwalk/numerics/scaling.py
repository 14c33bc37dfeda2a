"""The means and deviations of columns that may have gaps, and their z-scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from multiplexwalk.numerics.sparse import Matrix, divide, stored, sums_of, with_data


class Moments(NamedTuple):
    """Each column's mean, its sum of squares about that mean, and its number of values."""

    means: np.ndarray
    squares: np.ndarray
    counts: np.ndarray


def missing(values: Matrix) -> Matrix:
    if isinstance(values, np.ndarray):
        return np.isnan(values)
    return with_data(values, np.isnan(values.data))


def column_moments(values: Matrix) -> Moments:
    has_gaps = np.isnan(stored(values).sum())
    counts = np.full(values.shape[1], values.shape[0])
    counts -= sums_of(np.isnan, values, axis=0) if has_gaps else 0
    filled = np.nan_to_num if has_gaps else np.asarray
    means = divide(sums_of(filled, values, axis=0), counts)
    if isinstance(values, np.ndarray):
        squares = sums_of(lambda cells: filled(np.square(cells - means)), values, axis=0)
    else:
        squares = (
            sums_of(lambda cells: filled(np.square(cells)), values, axis=0) - counts * means**2
        )
    return Moments(means, squares, counts)


def z_scores(values: np.ndarray) -> np.ndarray:
    """Columns of mean 0 and deviation 1. A constant column is exactly 0, and gaps stay gaps."""
    values = values - np.fmin.reduce(values)
    means, squares, counts = column_moments(values)
    return (values - means) * divide(np.sqrt(np.maximum(counts - 1, 1)), np.sqrt(squares))


def ramp(value: ArrayLike, low: float, high: float) -> np.ndarray:
    """0 up to `low` and 1 from `high`. A rule that fades in has no cliff for data to fall over."""
    return np.clip((np.asarray(value, dtype=float) - low) / (high - low), 0, 1)
