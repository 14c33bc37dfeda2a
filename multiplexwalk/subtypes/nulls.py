"""Cohorts like the user's, but without subtypes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import fft

from multiplexwalk.graphs.names import union


def gaussian_cloud(
    tables: Mapping[str, pd.DataFrame], rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Mix the samples by one random rotation, among those that have the same layers.

    That keeps every mean and covariance of features, within and between layers, and leaves one
    Gaussian cloud. The rotation is a shuffle, then random signs on the cosine transform.
    """
    samples = union(table.index for table in tables.values())
    rows = np.array([table.index.get_indexer(samples) for table in tables.values()])
    patterns = np.unique(rows >= 0, axis=1, return_inverse=True)[1].ravel()
    mixed = [np.array(table, dtype=float) for table in tables.values()]
    for pattern in range(patterns.max() + 1):
        members = np.flatnonzero(patterns == pattern)
        order, signs = rng.permutation(members), rng.choice([-1.0, 1.0], (len(members), 1))
        signs[0] = 1  # the first coefficient is the mean
        for values, places in zip(mixed, rows, strict=True):
            if places[members[0]] >= 0:
                coefficients = signs * fft.dct(values[places[order]], axis=0, norm="ortho")
                values[places[order]] = fft.idct(coefficients, axis=0, norm="ortho")
    return {
        name: pd.DataFrame(_like(values, table.to_numpy()), table.index, table.columns, copy=False)
        for values, (name, table) in zip(mixed, tables.items(), strict=True)
    }


def _like(mixed: np.ndarray, original: np.ndarray) -> np.ndarray:
    """A binary table stays binary, with as many ones in each feature as before."""
    if not _is_binary(original):
        return mixed
    return ((-mixed).argsort(axis=0).argsort(axis=0) < original.sum(axis=0)).astype(float)


def _is_binary(values: np.ndarray) -> bool:
    return all(((part == 0) | (part == 1)).all() for part in (values[0], values))
