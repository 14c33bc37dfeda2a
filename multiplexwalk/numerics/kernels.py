"""Similarities from distances, with a bandwidth that follows the local density."""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.neighbors import Neighbors
from multiplexwalk.numerics.sparse import from_rows, symmetrize

KERNELS = ("scale_free", "snftool", "printed")
_EPSILON = np.finfo(float).eps


def similarity(
    distances: np.ndarray, scale_sums: np.ndarray, kernel: str, bandwidth: float
) -> np.ndarray:
    """Apply `kernel`, given for each pair the sum of its two ends' local scales."""
    width = (scale_sums + distances) * (bandwidth / 3)
    if kernel == "snftool":
        # SNFtool's guard against identical samples, which gives them a density of 1e15.
        width += bandwidth * _EPSILON * 5 / 3
    else:
        np.maximum(width, np.finfo(float).tiny, out=width)
    exponent = distances / width
    exponent *= -distances if kernel == "printed" else -0.5 * exponent
    values = np.exp(exponent, out=exponent)
    if kernel == "snftool":
        values /= np.sqrt(2 * np.pi) * width
    return values


def full_graph(
    distances: np.ndarray, *, kernel: str, bandwidth: float, scale_neighbors: int
) -> np.ndarray:
    """The similarity of every pair, each point with itself included."""
    count = min(scale_neighbors, len(distances) - 1)
    scales = np.partition(distances, count, axis=1)[:, : count + 1].sum(axis=1) / count
    return similarity(distances, scales[:, None] + scales, kernel, bandwidth)


def neighbor_graph(
    neighbors: Neighbors,
    n_neighbors: int,
    *,
    kernel: str,
    bandwidth: float,
    scale_neighbors: int,
    mutual: bool = False,
) -> sparse.csr_array:
    """The similarities of each point and its `n_neighbors` nearest, as an undirected graph."""
    scales = neighbors.distances[:, :scale_neighbors].mean(axis=1)
    columns, distances = neighbors.indices[:, :n_neighbors], neighbors.distances[:, :n_neighbors]
    weights = similarity(distances, scales[:, None] + scales[columns], kernel, bandwidth)
    chosen = from_rows(columns, weights, len(scales))
    chosen.sort_indices()
    return symmetrize(chosen, mutual=mutual)
