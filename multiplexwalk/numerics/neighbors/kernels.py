"""Similarities from distances, with a bandwidth that follows the local density."""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.neighbors.search import Neighbors
from multiplexwalk.numerics.sparse import (
    band,
    from_rows,
    index_type,
    keep_entries,
    row_bands,
    symmetrize,
    with_data,
)
from multiplexwalk.runtime.threads import run_threads, spans

BY_RANK = ("mutual_rank", "shared_neighbors")
KERNELS = ("scale_free", "snftool", "printed", *BY_RANK)
# A point's rank with its neighbour is looked up this many times as far as the neighbours go.
RANK_REACH = 2
_RANK_DECAY = 0.5
_BLOCK_ENTRIES = 2**18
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
    mutual: bool,
    n_jobs: int | None,
    bandwidth: float = np.nan,
    scale_neighbors: int = 0,
) -> sparse.csr_array:
    """The similarities of each point and its `n_neighbors` nearest, as an undirected graph."""
    columns, distances = neighbors.indices[:, :n_neighbors], neighbors.distances[:, :n_neighbors]
    if kernel == "mutual_rank":
        return _mutual_ranks(neighbors.indices, columns.shape[1], mutual)
    if kernel == "shared_neighbors":
        weights = _shared_neighbors(columns, n_jobs)
    else:
        scales = neighbors.distances[:, :scale_neighbors].mean(axis=1)
        weights = similarity(distances, scales[:, None] + scales[columns], kernel, bandwidth)
    chosen = from_rows(columns, weights, len(columns))
    chosen.sort_indices()
    return symmetrize(chosen, mutual=mutual)


def _mutual_ranks(nearest: np.ndarray, count: int, mutual: bool) -> sparse.csr_array:
    """Strong where two points come early in each other's lists, so hubs and outliers are weak."""
    n, reach = nearest.shape
    unlisted = reach + count
    # A score is how far a rank is ahead of `unlisted`, plus `choice` if it is among the chosen.
    choice = 2 * unlisted + 1
    ranks = np.arange(reach)
    scores = (unlisted - ranks + choice * (ranks < count)).astype(np.min_scalar_type(3 * choice))
    # With its rank in its last bits, a column sorts far quicker than in a sparse matrix.
    bits = reach.bit_length()
    keys = nearest.astype(index_type(n << bits)) << bits
    keys |= ranks.astype(keys.dtype)
    keys.sort()
    listed = from_rows(keys >> bits, scores[keys & (2**bits - 1)], n)
    del keys
    turned, rank_sums = listed.T.tocsr(), 2 * unlisted - np.arange(3 * choice) % choice

    def linked(rows: slice) -> sparse.csr_array:
        both = band(listed, rows) + band(turned, rows)
        return keep_entries(both, both.data >= choice * (1 + mutual))

    links = sparse.vstack(list(run_threads(linked, row_bands(listed))), "csr")
    return with_data(links, np.exp(-_RANK_DECAY / count * rank_sums)[links.data])


def _shared_neighbors(columns: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The Jaccard index of each point's neighbourhood with its neighbours'; each is in its own."""
    circles = np.column_stack([np.arange(len(columns), dtype=columns.dtype), columns])
    size = circles.shape[1]

    def jaccard(rows: slice) -> np.ndarray:
        theirs = circles.take(columns[rows], axis=0)
        both = np.concatenate(np.broadcast_arrays(circles[rows, None], theirs), axis=2)
        both.sort(axis=2)
        n_shared = np.count_nonzero(both[:, :, 1:] == both[:, :, :-1], axis=2)
        return n_shared / (2 * size - n_shared)

    blocks = spans(len(columns), _BLOCK_ENTRIES // size**2)
    return np.vstack(list(run_threads(jaccard, blocks, n_jobs=n_jobs)))
