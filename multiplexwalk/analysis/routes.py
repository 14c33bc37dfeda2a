"""The graph in which shortest paths are sought, and the centralities that count them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy import sparse

from multiplexwalk.analysis.layers import Layers
from multiplexwalk.errors import InputError
from multiplexwalk.numerics.sparse import divide, indicators, with_data, without_diagonal
from multiplexwalk.numerics.structure.steps import BITS, spreading
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.threads import spans

_SOURCES_A_TASK = 16


@dataclass(frozen=True, eq=False)
class Routes:
    """The `lengths` of the steps between places, and the `node` and `layer` of each place.

    The places are the copies. If a change of layer is free they are the nodes, with no layer.
    """

    lengths: sparse.csr_array
    node: np.ndarray
    layer: np.ndarray | None
    directed: bool

    @classmethod
    def of(cls, layers: Layers, switch_cost: float) -> "Routes":
        """An edge is as long as one over its weight."""
        if switch_cost and len(layers.matrices) > 1:
            weights, (layer, node) = layers.supra(1 / switch_cost), layers.copies
        else:
            weights, layer, node = layers.matrices[0], None, np.arange(len(layers.nodes))
            for matrix in layers.matrices[1:]:
                weights = weights.maximum(matrix)
        weights = without_diagonal(weights)
        if weights.data.min(initial=1) < 1e-300:
            raise InputError("a weight is too small for one over it to be a length. Filter it out.")
        directed = any(layers.directed) or layer is not None
        node = np.ascontiguousarray(node)
        return cls(with_data(weights, 1 / weights.data), node, layer, directed)

    @property
    def n_nodes(self) -> int:
        return int(self.node.max()) + 1

    @cached_property
    def incoming(self) -> sparse.csr_array:
        return sparse.csr_array(self.lengths.T) if self.directed else self.lengths

    @cached_property
    def has_equal_steps(self) -> bool:
        return not self.lengths.nnz or not np.ptp(self.lengths.data)

    @cached_property
    def places(self) -> sparse.csr_array:
        """Nodes by places."""
        return indicators(self.node, self.n_nodes)


def closeness(routes: Routes, sources: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """One over the mean distance from the `sources` that reach a node, times their share of all."""
    batches = [sources[span] for span in spans(len(sources), BITS)]
    results = run_tasks(_arrivals, routes, batches, n_jobs=n_jobs, progress="Closeness")
    n_arrivals, distances = sum(results, np.zeros((2, routes.n_nodes)))
    n_others = len(sources) - np.isin(np.arange(routes.n_nodes), sources)
    return divide(n_arrivals**2, distances * n_others)


def _arrivals(routes: Routes, sources: np.ndarray) -> np.ndarray:
    """For each node, how many other `sources` reach it, and the sum of their distances."""
    from scipy.sparse.csgraph import dijkstra

    places, found = routes.places, np.zeros((2, routes.n_nodes))
    starts = places[sources].tocoo()
    if routes.has_equal_steps:
        searches = spreading(routes.incoming, starts.col, starts.row)
        length = routes.lengths.data.max(initial=0)
        # Beyond as many steps as there are bits, one search after another is the quicker.
        for steps, reached in enumerate(islice(searches, BITS)):
            by_node = np.bitwise_or.reduceat(reached[places.indices], places.indptr[:-1])
            counts = np.bitwise_count(by_node)
            found[0], found[1] = counts, found[1] + steps * length * (counts - found[0])
        if next(searches, None) is None:
            found[0, sources] -= 1
            return found
        found[:] = 0
    for search in range(len(sources)):
        lengths = dijkstra(routes.lengths, indices=starts.col[starts.row == search], min_only=True)
        nearest = np.minimum.reduceat(lengths[places.indices], places.indptr[:-1])
        is_reached = (nearest > 0) & (nearest < np.inf)
        found += [is_reached, np.where(is_reached, nearest, 0)]
    return found


def betweenness(routes: Routes, sources: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """For each place, the share of the shortest paths from `sources` to other nodes through it."""
    n = routes.n_nodes
    batches = [sources[span] for span in spans(len(sources), _SOURCES_A_TASK)]
    results = run_tasks(_passages, routes, batches, n_jobs=n_jobs, progress="Betweenness")
    passages = sum(results, np.zeros(len(routes.node)))
    n_others = len(sources) - np.isin(routes.node, sources)
    return divide(passages, n_others * max(n - 2.0, 0))


def _passages(routes: Routes, sources: np.ndarray) -> np.ndarray:
    from multiplexwalk.numerics.structure.brandes import passages

    steps = routes.lengths
    by_length = not routes.has_equal_steps
    return passages(steps.indptr, steps.indices, steps.data, routes.node, sources, by_length)
