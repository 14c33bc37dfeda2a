"""The shortest way from one node to another, with the layer of each step."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from multiplexwalk.analysis.layers import Layers, as_multiplex
from multiplexwalk.analysis.routes import Routes
from multiplexwalk.checks import quoted, require_amount
from multiplexwalk.convert.edge_attributes import SEPARATOR, stacked
from multiplexwalk.errors import InputError
from multiplexwalk.formats.graph_tables import COUPLING
from multiplexwalk.gene_ids.matching import find_genes
from multiplexwalk.graphs.attributes import beside_attributes
from multiplexwalk.graphs.cache import cached
from multiplexwalk.graphs.layer import Layer, edge_of
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.names import locate, name_rank


def shortest_path(
    graph: Layer | Multiplex,
    source: Hashable,
    target: Hashable,
    *,
    weighted: bool = False,
    switch_cost: float = 0,
    rescale: bool | None = None,
) -> pd.DataFrame:
    """Find a shortest path between two nodes, and name the layer of each step.

    Where several paths are as short, each step goes to the neighbour with the strongest edges over
    all layers, and then to the first by name.

    Parameters
    ----------
    graph
        A `Layer` or a `Multiplex`. A directed edge is followed only forwards.
    source, target
        The names of the two nodes. It is an error if no path joins them.
    weighted
        Make an edge as long as one over its weight. Otherwise the path has the fewest steps.
    switch_cost
        The length of a change of layer. By default it is free.
    rescale
        As in `centrality`.

    Returns
    -------
    pandas.DataFrame
        A row for each step, in order: its `source`, `target`, `weight` and `layer`; in `layers` all
        those that have this edge; the `distance` so far; and the edge's attributes.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> ppi = mw.Layer.from_edges([("TP53", "AKT1")])
    >>> pathway = mw.Layer.from_edges([("AKT1", "INS")])
    >>> mw.shortest_path(mw.Multiplex({"ppi": ppi, "pathway": pathway}), "TP53", "INS")
      source target  weight    layer   layers  distance
    0   TP53   AKT1     1.0      ppi      ppi       1.0
    1   AKT1    INS     1.0  pathway  pathway       2.0
    """
    require_amount("switch_cost", switch_cost)
    multiplex = as_multiplex(graph)
    nodes = multiplex.nodes
    ends = find_genes(pd.Index([source, target], tupleize_cols=False), nodes, "gene")
    locate([name for name, end in zip((source, target), ends, strict=True) if end < 0], nodes)

    key = weighted, switch_cost, rescale
    atlas = cached(graph, "atlas", key, lambda: _Atlas(graph, *key))
    places, distances = atlas.path(*ends)
    if not len(places):
        arrows = " along the arrows" if any(own.directed for own in multiplex.values()) else ""
        raise InputError(f"no path leads from {quoted(source)} to {quoted(target)}{arrows}.")
    names, stops = list(multiplex), atlas.routes.node[places]
    rows, attributes = [], [pd.DataFrame()]
    for step in np.flatnonzero(np.diff(stops)):
        a, b = stops[step : step + 2]
        pair = nodes[a], nodes[b]
        having = [number for number, matrix in enumerate(atlas.strengths) if matrix[a, b]]
        layer = atlas.layer_of(places[step], places[step + 1], having)
        if layer is None:  # a link of a NeighborCoupling
            weight, name, known = np.nan, COUPLING, pd.DataFrame(index=[0])
        else:
            name = names[layer]
            weight, known = edge_of(multiplex[name], *pair)
        all_names = SEPARATOR.join(str(names[number]) for number in having)
        rows.append((*pair, weight, name, all_names, distances[step + 1]))
        attributes.append(known)
    steps = pd.DataFrame(
        rows, columns=["source", "target", "weight", "layer", "layers", "distance"]
    )
    return beside_attributes(steps, stacked(attributes))


class _Atlas:
    """What every search of one graph needs. It does not refer to the graph, which may then go."""

    def __init__(
        self, graph: Layer | Multiplex, weighted: bool, switch_cost: float, rescale: bool | None
    ) -> None:
        comparable = Layers.of(graph, rescale=True)
        layers = comparable.anew(weighted=weighted, rescale=rescale)
        self.routes, self._weights = Routes.of(layers, switch_cost), layers.matrices
        self.strengths, self._nodes = comparable.matrices, layers.nodes
        self._layer_rank = layers.layer_ranks()

    def path(self, source: int, target: int) -> tuple[np.ndarray, np.ndarray]:
        """The places on the way and their distances from the first, or none if there is no way."""
        from scipy.sparse.csgraph import dijkstra

        routes = self.routes
        starts, goals = (np.flatnonzero(routes.node == end) for end in (source, target))
        left, onward, _ = dijkstra(
            routes.incoming, indices=goals, min_only=True, return_predecessors=True
        )
        if np.isinf(total := left[starts].min()):
            return np.empty(0, int), np.empty(0)
        places = [self._best(source, starts[left[starts] == total])]
        while (here := places[-1]) not in goals:
            row = slice(*routes.lengths.indptr[here : here + 2])
            others, lengths = routes.lengths.indices[row], routes.lengths.data[row]
            is_on_the_way = (left[others] + lengths <= left[here] * (1 + 1e-12)) & (
                left[others] < left[here]
            )
            # A step may be too short to change a long distance.
            choices = others[is_on_the_way] if is_on_the_way.any() else onward[[here]]
            places.append(self._best(routes.node[here], choices))
        return np.array(places), total - left[places]

    def _best(self, node: int, places: np.ndarray) -> int:
        others, layer = self.routes.node[places], self.routes.layer
        support = sum(own[np.full(len(others), node), others] for own in self.strengths)
        distinct, numbers = np.unique(others, return_inverse=True)
        by_name = name_rank(self._nodes[distinct])[numbers]
        by_layer = others if layer is None else self._layer_rank[layer[places]]
        return places[np.lexsort((by_layer, by_name, -np.round(support, 9)))[0]]

    def layer_of(self, first: int, second: int, having: list[int]) -> int | None:
        """The layer of a step between two places, of those `having` an edge between their nodes."""
        if (layer := self.routes.layer) is not None:
            return layer[first] if layer[first] == layer[second] else None

        def merit(number: int) -> tuple[float, ...]:
            weights = self._weights[number], self.strengths[number]
            return *(own[first, second] for own in weights), -self._layer_rank[number]

        return max(having, key=merit)
