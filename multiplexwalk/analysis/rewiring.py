"""A null model: the same degrees, and edges that are otherwise random."""

import zlib
from dataclasses import replace
from typing import cast

import numpy as np

from multiplexwalk.analysis.layers import as_multiplex
from multiplexwalk.checks import require_count
from multiplexwalk.convert.adjacency import numbered_layer
from multiplexwalk.convert.edge_attributes import edge_ends, of_edges
from multiplexwalk.convert.parts import LayerParts
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.network import assemble, parts_of
from multiplexwalk.names import name_order
from multiplexwalk.numerics.sparse import relabel
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.threads import run_threads


def rewire[Graph: (Layer, Multiplex)](
    graph: Graph, *, seed: int = 0, swaps_per_edge: int = 10, n_jobs: int | None = None
) -> Graph:
    """Shuffle the edges of each layer, while every node keeps its degree there.

    Pairs of edges exchange their ends, unless that would make a loop or a repeated edge. A figure
    that the rewired graph matches follows from the degrees alone. Weights and edge attributes move
    with their edges, self-loops stay, and in a directed layer both in- and out-degrees are kept.

    Parameters
    ----------
    graph
        A `Layer` or a `Multiplex`. Its layers are shuffled independently.
    seed
        Each seed gives another random graph, and the same one every time.
    swaps_per_edge
        How many exchanges are tried, for each edge.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Layer or Multiplex
        The same nodes, attributes and coupling, with other edges.

    References
    ----------
    Maslov and Sneppen (2002).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> ppi = mw.datasets.simulated_genes().genes["ppi"]
    >>> shuffled = mw.rewire(ppi, seed=1)
    >>> shuffled == ppi, shuffled.node_table()["degree"].equals(ppi.node_table()["degree"])
    (False, True)
    """
    as_multiplex(graph)
    require_count("seed", seed, minimum=0)
    require_count("swaps_per_edge", swaps_per_edge)
    parts = parts_of(graph)
    own = parts.kinds[None]

    def rewired(name: str) -> LayerParts:
        rng = np.random.default_rng([seed, zlib.crc32(str(name).encode())])
        subject = "the layer" if isinstance(graph, Layer) else f"layer {name!r}"
        return _rewired(own.layers[name], swaps_per_edge, rng, subject)

    names = sorted(own.layers, key=lambda name: -own.layers[name].adjacency.nnz)
    results = with_progress(run_threads(rewired, names, n_jobs=n_jobs), "Layers", len(names))
    layers = dict(zip(names, results, strict=True))
    own = replace(own, layers={name: layers[name] for name in own.layers})
    return cast(Graph, assemble(replace(parts, kinds={None: own})))


def _rewired(
    layer: LayerParts, swaps_per_edge: int, rng: np.random.Generator, subject: str
) -> LayerParts:
    from multiplexwalk.numerics.structure.swaps import swapped_ends

    order = name_order(layer.nodes)
    by_name = relabel(layer.adjacency, order.argsort(), len(order))
    source, target, weights = (part.copy() for part in edge_ends(by_name, layer.directed))
    known = of_edges(
        layer.edge_attributes, layer.adjacency, layer.directed, order[source], order[target]
    )
    free = np.flatnonzero(source != target)
    source[free], target[free], n_swaps = swapped_ends(
        source[free], target[free], layer.directed, swaps_per_edge * len(free), rng
    )
    # Each swap moves two edges.
    if 2 * n_swaps < len(free) and len(free) > 1:
        warn(
            f"{subject} is hardly shuffled: only {n_swaps:,} exchanges among its {len(free):,} "
            "edges were possible. If it is dense, prune it first; or raise swaps_per_edge."
        )
    shuffled = numbered_layer(
        order[source], order[target], weights, known, layer.nodes, layer.directed
    )
    return replace(layer, adjacency=shuffled.adjacency, edge_attributes=shuffled.edge_attributes)
