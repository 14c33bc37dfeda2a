"""How far two partitions agree, from their table of counts, or from a stack of such tables."""

import numpy as np

from multiplexwalk.numerics.sparse import divide


def normalized_mutual_information(tables: np.ndarray) -> np.ndarray:
    """Mutual information over the mean of both entropies; 0 if either partition is one group."""
    shares = divide(tables, tables.sum(axis=(-2, -1), keepdims=True))
    margins = _entropy(shares.sum(axis=-1)) + _entropy(shares.sum(axis=-2))
    mutual = margins - _entropy(shares).sum(axis=-1)
    return np.clip(2 * mutual / np.maximum(margins, 1e-9), 0, 1).round(12)


def adjusted_rand_index(table: np.ndarray) -> float:
    """The share of pairs on which both agree, with chance at 0 and the same partition at 1."""
    both, rows, columns, total = (
        float(np.sum(counts * (counts - 1.0)))
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    chance = rows * columns / max(total, 1)
    most = (rows + columns) / 2
    return (both - chance) / (most - chance) if most > chance else 1.0


def best_overlaps(table: np.ndarray) -> np.ndarray:
    """For each row's group, its Jaccard index with the column's group that is most like it."""
    either = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    return np.where(table.any(axis=1), divide(table, either).max(axis=1), np.nan)


def _entropy(shares: np.ndarray) -> np.ndarray:
    return -(shares * np.log(np.maximum(shares, 1e-300))).sum(axis=-1)
