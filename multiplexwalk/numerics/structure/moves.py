"""The two loops of the Leiden algorithm, on the arrays of a `Modularity`."""

import numpy as np

from multiplexwalk.numerics.compiled import compiled

# A move must gain this share of the node's weight, which rounding cannot feign.
_MARGIN = 1e-10


@compiled
def move_nodes(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    factors: np.ndarray,
    partners: np.ndarray,
    start: np.ndarray,
    queue: np.ndarray,
) -> np.ndarray:
    """Move each node to its best community, and look again at the neighbours that it leaves."""
    n = len(start)
    labels, sizes, totals = start.astype(np.uint32), np.zeros(n, np.int32), np.zeros(factors.shape)
    for node in range(n):
        sizes[labels[node]] += 1
        _add(totals, labels[node], factors, node, partners, 1.0)
    vacant, n_vacant = np.empty(n, np.uint32), 0
    for community in range(n):
        vacant[n_vacant] = community
        n_vacant += sizes[community] == 0
    pull, near = np.zeros(n), np.empty(n + 1, np.uint32)
    is_queued, head, n_queued = np.ones(n, np.bool_), 0, n
    while n_queued:
        node, head, n_queued = queue[head], (head + 1) % n, n_queued - 1
        is_queued[node], own, n_near, strength = False, labels[node], 0, 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            strength += weights[edge]
            if indices[edge] != node:
                community = labels[np.uint32(indices[edge])]
                near[n_near] = community
                n_near += pull[community] == 0
                pull[community] += weights[edge]
        _add(totals, own, factors, node, partners, -1.0)
        best, best_gain = own, pull[own] - _expected(factors, node, totals, own)
        if sizes[own] > 1 and best_gain < -_MARGIN * strength:
            best, best_gain = vacant[n_vacant - 1], 0.0
        for community in near[:n_near]:
            gain = pull[community]
            pull[community] = 0
            if gain > best_gain:
                gain -= _expected(factors, node, totals, community)
                if gain > best_gain + _MARGIN * strength:
                    best, best_gain = community, gain
        _add(totals, best, factors, node, partners, 1.0)
        if best == own:
            continue
        n_vacant -= sizes[best] == 0
        labels[node], sizes[best], sizes[own] = best, sizes[best] + 1, sizes[own] - 1
        vacant[n_vacant] = own
        n_vacant += sizes[own] == 0
        for other in indices[indptr[node] : indptr[node + 1]]:
            if not is_queued[other] and labels[other] != best:
                queue[(head + n_queued) % n], is_queued[other] = other, True
                n_queued += 1
    return labels


@compiled
def connected_parts(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    factors: np.ndarray,
    partners: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
) -> np.ndarray:
    """Let each node that is still alone join the best part next to it within its community."""
    n = len(labels)
    parts, is_alone = np.arange(n).astype(np.uint32), np.ones(n, np.bool_)
    totals, pull, near = np.zeros(factors.shape), np.zeros(n), np.empty(n + 1, np.uint32)
    for node in range(n):
        _add(totals, parts[node], factors, node, partners, 1.0)
    for node in order:
        if not is_alone[node]:
            continue
        n_near, strength = 0, 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            other = np.uint32(indices[edge])
            strength += weights[edge]
            if other != node and labels[other] == labels[node]:
                near[n_near] = parts[other]
                n_near += pull[parts[other]] == 0
                pull[parts[other]] += weights[edge]
        best, best_gain = parts[node], 0.0
        for part in near[:n_near]:
            gain = pull[part]
            pull[part] = 0
            if gain > best_gain:
                gain -= _expected(factors, node, totals, part)
                if gain > best_gain + _MARGIN * strength:
                    best, best_gain = part, gain
        if best != node:
            parts[node], is_alone[best] = best, False
            _add(totals, best, factors, node, partners, 1.0)
    return parts


@compiled
def _add(
    totals: np.ndarray, row: int, factors: np.ndarray, node: int, partners: np.ndarray, sign: float
) -> None:
    for column in range(len(partners)):
        totals[row, column] += sign * factors[node, partners[column]]


@compiled
def _expected(factors: np.ndarray, node: int, totals: np.ndarray, row: int) -> float:
    """The weight that the null model puts between a node and a community."""
    weight = 0.0
    for column in range(factors.shape[1]):
        weight += factors[node, column] * totals[row, column]
    return weight
