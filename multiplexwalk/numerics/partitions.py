"""Partitions as arrays of codes: their cross table, or a stack of those, and how far they agree."""

import math

import numpy as np

from multiplexwalk.numerics.sparse import divide


def cross_table(*codes: np.ndarray, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """How often each combination of codes occurs, leaving out those with a code below zero."""
    shape = shape or tuple(int(own.max(initial=0)) + 1 for own in codes)
    axes = np.broadcast_arrays(*codes)
    is_known = np.minimum.reduce(axes) >= 0
    cells = np.ravel_multi_index([axis[is_known] for axis in axes], shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)


def adjusted_rand_index(first: np.ndarray, second: np.ndarray) -> float:
    """The agreement of two codings, on the items whose codes are both at least zero."""
    table = cross_table(first, second)
    # Ordered pairs that are together: in both, in the first, in the second, and in the whole.
    both, one, other, whole = (
        int((sizes * (sizes - 1)).sum())
        for sizes in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    if one == both == other:
        return 1.0
    return 2 * (both * whole - one * other) / ((one + other) * whole - 2 * one * other)


def number_by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber from 0, largest group first; among equals, the one whose point comes first."""
    _, first, codes, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.lexsort((first, -sizes)).argsort()[codes]


def normalized_mutual_information(tables: np.ndarray) -> np.ndarray:
    """Mutual information over the mean of both entropies; 0 if either partition is one group."""
    shares = divide(tables, tables.sum(axis=(-2, -1), keepdims=True))
    margins = _entropy(shares.sum(axis=-1)) + _entropy(shares.sum(axis=-2))
    mutual = margins - _entropy(shares).sum(axis=-1)
    return np.clip(2 * mutual / np.maximum(margins, 1e-9), 0, 1).round(12)


def best_overlaps(table: np.ndarray) -> np.ndarray:
    """For each row's group, its Jaccard index with the column's group that is most like it."""
    either = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    return np.where(table.any(axis=1), divide(table, either).max(axis=1), np.nan)


def _entropy(shares: np.ndarray) -> np.ndarray:
    return -(shares * np.log(np.maximum(shares, 1e-300))).sum(axis=-1)
