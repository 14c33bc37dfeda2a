"""Brandes' count of shortest paths, between nodes that each stand at one or more places."""

import heapq

import numpy as np

from multiplexwalk.numerics.compiled import compiled

# Sums of the same lengths in another order differ by less than this factor.
_EQUAL = 1 + 1e-12


@compiled
def passages(
    indptr: np.ndarray,
    indices: np.ndarray,
    lengths: np.ndarray,
    node: np.ndarray,
    sources: np.ndarray,
    by_length: bool,
) -> np.ndarray:
    """For each place, the shares of the shortest paths from `sources` that pass through it.

    A path may start at any place of its source, and ends at the nearest ones of its target.
    """
    n, n_nodes = len(node), node.max() + 1
    totals, order = np.zeros(n), np.empty(n + 1, np.uint32)
    # The steps that lie on shortest paths, grouped by the place in `order` that they leave.
    steps, first_step = np.empty(len(indices) + 1, np.uint32), np.zeros(n + 1, np.int64)
    for source in sources:
        starts = np.flatnonzero(node == source)
        distance, n_paths = np.full(n, np.inf), np.zeros(n)
        distance[starts], n_paths[starts], order[: len(starts)] = 0, 1, starts
        n_reached, at, n_steps = len(starts), 0, 0
        if by_length:
            n_reached = _dijkstra(indptr, indices, lengths, starts, distance, order)
        while at < n_reached:
            place = order[at]
            here, first = distance[place], n_steps
            # Neither loop branches, as the processor could not guess which steps count.
            if by_length:
                for edge in range(indptr[place], indptr[place + 1]):
                    steps[n_steps] = indices[edge]
                    there = distance[steps[n_steps]]
                    n_steps += (here < there) & (here + lengths[edge] <= there * _EQUAL)
            else:
                for other in indices[indptr[place] : indptr[place + 1]]:
                    steps[n_steps] = other
                    n_steps += distance[np.uint32(other)] > here
            for other in steps[first:n_steps]:
                if distance[other] == np.inf:
                    distance[other], order[n_reached] = here + 1, other
                    n_reached += 1
                n_paths[other] += n_paths[place]
            at += 1
            first_step[at] = n_steps

        nearest, to_node, worth = np.full(n_nodes, np.inf), np.zeros(n_nodes), np.zeros(n)
        for place in order[:n_reached]:
            nearest[node[place]] = min(nearest[node[place]], distance[place])
            if distance[place] <= nearest[node[place]] * _EQUAL:
                to_node[node[place]] += n_paths[place]
                worth[place] = 1
        # A place is worth the share of a pair that one path to it makes, by ending or going on.
        for at in range(n_reached - 1, len(starts) - 1, -1):
            place, onward = order[at], 0.0
            for step in range(first_step[at], first_step[at + 1]):
                onward += float(worth[steps[step]])
            totals[place] += n_paths[place] * onward
            worth[place] = worth[place] / to_node[node[place]] + onward
    return totals


@compiled
def _dijkstra(
    indptr: np.ndarray,
    indices: np.ndarray,
    lengths: np.ndarray,
    starts: np.ndarray,
    distance: np.ndarray,
    order: np.ndarray,
) -> int:
    """Fill in the distances, and the order of the places by them. Returns how many are reached."""
    heap, n_reached = [(0.0, np.int64(start)) for start in starts], 0
    while heap:
        here, place = heapq.heappop(heap)
        if here > distance[place]:
            continue
        order[n_reached], n_reached = place, n_reached + 1
        for edge in range(indptr[place], indptr[place + 1]):
            other = np.uint32(indices[edge])
            if here + lengths[edge] < distance[other]:
                distance[other] = here + lengths[edge]
                heapq.heappush(heap, (distance[other], np.int64(other)))
    return n_reached
