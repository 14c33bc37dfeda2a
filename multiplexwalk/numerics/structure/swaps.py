"""Random graphs with given degrees, by swapping the ends of edges (Maslov and Sneppen 2002)."""

import numpy as np

from multiplexwalk.numerics.compiled import compiled
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.threads import spans

_TRIALS_A_DRAW = 2**18


def swapped_ends(
    source: np.ndarray,
    target: np.ndarray,
    directed: bool,
    n_trials: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, int]:
    """The edges' new ends, without loops or repeats, and the number of trials that succeeded."""
    n_edges = len(source)
    if n_edges < 2:
        return source, target, 0
    # With a direction, a node's incoming edges are listed apart, under a number of their own.
    offset = int(max(source.max(), target.max())) + 1 if directed else 0
    ends = np.column_stack([source, target + offset]).astype(np.int32).ravel()
    # Each node has a fixed range of slots, one for each of its edges, that name its neighbours.
    order = ends.argsort(kind="stable")
    indptr = np.concatenate([[0], np.bincount(ends).cumsum()])
    slots = np.empty(len(ends), dtype=np.int32)
    slots[order] = np.arange(len(ends))
    # A row for each edge: its two ends, and its slot at each.
    edges = np.column_stack([ends.reshape(-1, 2), slots.reshape(-1, 2)])
    neighbors, n_swaps = ends[order ^ 1], 0
    batches = spans(n_trials, _TRIALS_A_DRAW)
    for span in with_progress(batches, "Swaps"):
        draws = rng.integers(2 * n_edges, size=(len(range(n_trials)[span]), 2), dtype=np.uint32)
        n_swaps += _swap(edges, indptr, neighbors, draws, offset)
    return edges[:, 0], edges[:, 1] - offset, n_swaps


@compiled
def _swap(
    edges: np.ndarray, indptr: np.ndarray, neighbors: np.ndarray, draws: np.ndarray, offset: int
) -> int:
    n_swaps = 0
    for trial in range(len(draws)):
        first, second = draws[trial, 0] >> 1, draws[trial, 1] >> 1
        # The end of each edge that is exchanged, which with a direction is the target.
        i, j = (1, 1) if offset else (draws[trial, 0] & 1, draws[trial, 1] & 1)
        a, b, c, d = edges[first, 1 - i], edges[first, i], edges[second, 1 - j], edges[second, j]
        if a == d - offset or c == b - offset:
            continue
        if _are_linked(indptr, neighbors, a, d) or _are_linked(indptr, neighbors, c, b):
            continue
        slot_b, slot_d = edges[first, 2 + i], edges[second, 2 + j]
        neighbors[edges[first, 3 - i]], neighbors[slot_d] = d, a
        neighbors[edges[second, 3 - j]], neighbors[slot_b] = b, c
        edges[first, i], edges[first, 2 + i] = d, slot_d
        edges[second, j], edges[second, 2 + j] = b, slot_b
        n_swaps += 1
    return n_swaps


@compiled
def _are_linked(indptr: np.ndarray, neighbors: np.ndarray, a: int, b: int) -> bool:
    if indptr[a + 1] - indptr[a] > indptr[b + 1] - indptr[b]:
        a, b = b, a
    # Without an early exit, the loop is vectorised.
    is_found = False
    for slot in range(np.uint64(indptr[a]), np.uint64(indptr[a + 1])):
        is_found |= neighbors[slot] == b
    return is_found
