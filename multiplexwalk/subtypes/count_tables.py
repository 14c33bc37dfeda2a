"""Exact tests of tables of counts. SciPy has them too, but takes a third of a second to load."""

import numpy as np
from scipy.special import gammaln


def fisher_pvalues(tables: np.ndarray) -> np.ndarray:
    """Two-sided p-values, for rows of the 1s in a group, its size, and the same of everyone."""
    distinct, same = np.unique(tables, axis=0, return_inverse=True)
    hits, size, ones, n = distinct.T[:, :, None]
    possible = np.arange(np.minimum(size, ones).max(initial=0) + 1)
    cells = np.stack(
        np.broadcast_arrays(possible, ones - possible, size - possible, n - ones - size + possible)
    )
    logs = -gammaln(np.maximum(cells, -1) + 1).sum(axis=0)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    is_as_rare = logs <= np.take_along_axis(logs, hits, axis=1) + 1e-7
    return ((chances * is_as_rare).sum(axis=1) / chances.sum(axis=1))[same]


def shuffled_statistics(
    rows: np.ndarray, columns: np.ndarray, n_draws: int, rng: np.random.Generator
) -> np.ndarray:
    """The χ² of random tables with these margins, whose cells are drawn in turn."""
    in_column = np.repeat(columns[:, None], n_draws, axis=1)
    total, n_left = np.zeros(n_draws), rows.sum()
    for size in rows[:-1]:
        wanted, later = np.full(n_draws, size), np.full(n_draws, n_left)
        for left, column in zip(in_column[:-1], columns, strict=False):
            later -= left
            cell = rng.hypergeometric(left, later, wanted)
            total += cell**2 / (size * column)
            wanted -= cell
            left -= cell
        total += wanted**2 / (size * columns[-1])
        in_column[-1] -= wanted
        n_left -= size
    total += (1 / columns) @ in_column**2 / rows[-1]
    return rows.sum() * (total - 1)
