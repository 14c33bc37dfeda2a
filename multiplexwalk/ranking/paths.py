"""The likeliest ways in which a walker gets from the seeds to one node."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.numerics.sparse import (
    entry_rows,
    keep_entries,
    scale_columns,
    scale_rows,
    with_data,
)
from multiplexwalk.numerics.walks.pooled import PooledSteps
from multiplexwalk.ranking.model import PreparedWalk
from multiplexwalk.ranking.states import States

_COLUMNS = ["seed", "probability", "path", "layers"]


def step_costs(walk: PreparedWalk) -> sparse.csr_array:
    """Minus the log of each step's chance, between states and pools, with the edges reversed."""
    pooled = _without_echoes(walk.solver.steps(), walk.states)
    # So that no cost is negative, a step into a pool pays for the likeliest step out of it.
    most, ones = pooled.entering[pooled.chiefs], np.ones(pooled.n_states)
    steps = pooled.through_pools()
    goes_on = np.append((1 - walk.restart) * ones, 1 / most)
    steps = scale_columns(scale_rows(steps, np.append(ones, most)), goes_on)
    if not (is_possible := steps.data > 0).all():
        steps = keep_entries(steps, is_possible)
    return with_data(steps, np.abs(np.log(steps.data)))


def _without_echoes(steps: PooledSteps, states: States) -> PooledSteps:
    """Write out the links of a `NeighborCoupling`, which a pool would hand to their own layer."""
    arrivals = steps.arrivals
    sources, targets = steps.pools[arrivals.indices], entry_rows(arrivals)
    is_coupling = states.kind_numbers(sources) == states.kind_numbers(targets)
    if not is_coupling.any():
        return steps
    direct = steps.direct + steps.handouts @ keep_entries(arrivals, is_coupling)
    matrix = sparse.vstack([direct, keep_entries(arrivals, ~is_coupling)], format="csr")
    return replace(steps, matrix=matrix)


def strongest_paths(
    walk: PreparedWalk, costs: sparse.csr_array, shares: sparse.csr_array, target: int
) -> pd.DataFrame:
    """A row for each seed that reaches `target`, the likeliest path first."""
    from scipy.sparse.csgraph import dijkstra

    states = walk.states
    distances, following, _ = dijkstra(
        costs, indices=states.copies_of(target), min_only=True, return_predecessors=True
    )
    rows = []
    for seed, share in zip(shares.indices, shares.data, strict=True):
        start = walk.spread[[seed]]
        chances = share * start.data * np.exp(-distances[start.indices])
        if seed == target or not chances.any():
            continue
        route = [start.indices[chances.argmax()]]
        while following[route[-1]] >= 0:
            route.append(following[route[-1]])
        path, layers = _named(states, route)
        rows.append((path[0], chances.max(), path, layers))
    rows.sort(key=lambda row: (-row[1], str(row[0])))
    return pd.DataFrame(rows, columns=_COLUMNS)


class RouteTree:
    """The likeliest path from any seed to every node, found in one search."""

    def __init__(
        self, walk: PreparedWalk, costs: sparse.csr_array, shares: sparse.csr_array
    ) -> None:
        from scipy.sparse.csgraph import dijkstra

        # One more state leads to the seeds.
        starts, origin = shares @ walk.spread, walk.states.n_states + walk.states.n_nodes
        first_steps = with_data(starts, np.abs(np.log(starts.data)))
        first_steps.resize(1, origin)
        costs = sparse.vstack([costs.T.tocsr(), first_steps])
        costs.resize(origin + 1, origin + 1)
        self._states = walk.states
        self._distances, self._previous = dijkstra(costs, indices=origin, return_predecessors=True)

    def to(self, node: int) -> tuple[tuple[Any, ...], tuple[str, ...]]:
        """The nodes on the path and the layer of each edge. Both are empty if there is none."""
        copies = self._states.copies_of(node)
        route = [copies[self._distances[copies].argmin()]]
        while self._previous[route[-1]] >= 0:
            route.append(self._previous[route[-1]])
        return _named(self._states, route[-2::-1])


def _named(states: States, route: list[int]) -> tuple[tuple[Any, ...], tuple[str, ...]]:
    """The nodes on a route and the layer of each edge. A change of layer alone is no edge."""
    stops = [states.describe(state) for state in route if state < states.n_states]
    path, layers = [node for node, _, _ in stops[:1]], []
    for (node, kind, layer), (next_node, next_kind, _) in pairwise(stops):
        if next_node != node:
            path.append(next_node)
            layers.append(layer if kind is next_kind else f"{kind.name}-{next_kind.name}")
    return tuple(path), tuple(layers)
