"""Core numbers, by peeling off the least linked node again and again."""

import numpy as np

from multiplexwalk.numerics.compiled import compiled


@compiled
def peeled(
    indptr: np.ndarray, indices: np.ndarray, counts: np.ndarray, degrees: np.ndarray
) -> np.ndarray:
    """The core numbers of a graph in which each entry stands for `counts` edges."""
    left, cores = degrees.copy(), np.zeros(len(degrees), np.int64)
    remaining, leaving = np.arange(len(degrees)), np.empty(len(degrees) + 1, np.uint32)
    while len(remaining):
        level, n_leaving = left[remaining].min(), 0
        for node in remaining:
            leaving[n_leaving] = node
            n_leaving += left[node] == level
        while n_leaving:
            n_leaving -= 1
            node = leaving[n_leaving]
            cores[node] = level
            for edge in range(indptr[node], indptr[node + 1]):
                other = np.uint32(indices[edge])
                was_staying = left[other] > level
                left[other] -= counts[edge]
                leaving[n_leaving] = other
                n_leaving += was_staying & (left[other] <= level)
        remaining = remaining[left[remaining] > level]
    return cores
