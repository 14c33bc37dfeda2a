"""Splitting a node's score between the layers, and between the seeds.

A score is the walk's part times a boost for shared neighbours. One part in `boost` is therefore
split as the visits are, and the rest as the overlap is.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.numerics.sparse import divide
from multiplexwalk.ranking.aggregation import boost, breadth
from multiplexwalk.ranking.model import PreparedWalk
from multiplexwalk.ranking.ordering import best_first
from multiplexwalk.ranking.paths import RouteTree, step_costs
from multiplexwalk.runtime.batches import run_tasks

_SHARED_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Explanation:
    """One walk, with its seeds' `shares` of the restart and its `visits` to the states."""

    walk: PreparedWalk
    shares: sparse.csr_array
    visits: np.ndarray

    @cached_property
    def layers(self) -> list[str]:
        kinds = self.walk.states.kinds.values()
        return list(dict.fromkeys(layer for kind in kinds for layer in kind.layers))

    @cached_property
    def factors(self) -> pd.DataFrame:
        """By node: the visits, breadth and boost, to whose product the score is proportional."""
        states = self.walk.states
        totals = states.by_node(self.visits)
        breadths, boosts = np.ones((2, states.n_nodes))
        for name, neighborhoods in self.walk.neighborhoods.items():
            kind = states.kinds[name]
            copies, own = kind.copies(self.visits), totals[:, kind.nodes]
            breadths[kind.nodes] = breadth(copies, own, neighborhoods.says)[0]
            boosts[kind.nodes] = boost(neighborhoods.overlap(states.within(kind, self.shares)))[0]
        # A seed's score is its visits.
        breadths[self.shares.indices] = boosts[self.shares.indices] = 1
        return pd.DataFrame({"visits": totals[0], "breadth": breadths, "boost": boosts})

    def visits_by_layer(self) -> np.ndarray:
        """Nodes by `layers`."""
        visits = np.zeros((self.walk.states.n_nodes, len(self.layers)))
        for kind in self.walk.states.kinds.values():
            visits[kind.nodes, self._columns(kind.layers)] = kind.copies(self.visits)[0].T
        return visits

    @cached_property
    def by_layer(self) -> np.ndarray:
        """Nodes by `layers`: the shares of each node's score."""
        states, visits = self.walk.states, self.visits_by_layer()
        overlap = np.zeros_like(visits)
        for name, neighborhoods in self.walk.neighborhoods.items():
            kind = states.kinds[name]
            parts = neighborhoods.by_layer(states.within(kind, self.shares))
            overlap[kind.nodes, self._columns(kind.layers)] = parts.T
        return self._split(visits, overlap, np.arange(states.n_nodes))

    def by_seed(self, nodes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        """`nodes` by seeds: the shares of each node's score."""
        seeds = self.shares.indices
        walk = replace(self.walk, job_size=len(seeds))
        tasks = [seeds[batch] for batch in walk.batches(len(seeds))]
        parts = list(
            run_tasks(_owed_to_each, (walk, nodes), tasks, n_jobs=n_jobs, progress="Seeds")
        )
        visits, overlap = np.concatenate(parts, axis=2) * self.shares.data
        return self._split(visits, overlap, nodes)

    @cached_property
    def costs(self) -> sparse.csr_array:
        return step_costs(self.walk)

    @cached_property
    def routes(self) -> RouteTree:
        return RouteTree(self.walk, self.costs, self.shares)

    def connections(self, nodes: np.ndarray) -> pd.DataFrame:
        """For each node: its likeliest `path`, the `path_layers`, and the `shared` neighbours."""
        index = self.walk.states.index
        rows = [
            (*self.routes.to(node), tuple(index[self._shared_neighbors(node)[:_SHARED_SHOWN]]))
            for node in nodes
        ]
        return pd.DataFrame(rows, index[nodes], ["path", "path_layers", "shared"])

    def _shared_neighbors(self, node: int) -> np.ndarray:
        """The neighbours, other than seeds, that a node shares with them: most telling first."""
        states = self.walk.states
        kind = list(states.kinds.values())[states.kind_numbers(np.array([node]))[0]]
        weights = np.zeros(states.n_nodes)
        if neighborhoods := self.walk.neighborhoods.get(kind.name):
            own = states.within(kind, self.shares)
            weights[kind.nodes] = neighborhoods.by_neighbor(own, node - kind.nodes.start)
        weights[self.shares.indices] = weights[node] = 0
        return best_first(weights, states.index, np.flatnonzero(weights), None).nodes

    def _columns(self, layers: tuple[str, ...]) -> list[int]:
        return [self.layers.index(layer) for layer in layers]

    def _split(self, visits: np.ndarray, overlap: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        walked = 1 / self.factors["boost"].to_numpy()[nodes, None]
        visits, overlap = (divide(part, part.sum(axis=1)[:, None]) for part in (visits, overlap))
        return walked * visits + (1 - walked) * overlap


def _owed_to_each(shared: tuple[PreparedWalk, np.ndarray], seeds: np.ndarray) -> np.ndarray:
    """The visits from each seed, and the likeness to it: two arrays of nodes by seeds."""
    walk, nodes = shared
    states, likeness = walk.states, np.zeros((len(seeds), walk.states.n_nodes))
    for name, neighborhoods in walk.neighborhoods.items():
        own = states.kinds[name].nodes
        is_own = (seeds >= own.start) & (seeds < own.stop)
        likeness[is_own, own] = neighborhoods.likeness(seeds[is_own] - own.start).toarray()
    return np.stack([states.by_node(walk.each_seed(seeds))[:, nodes].T, likeness[:, nodes].T])
