"""How central each node is, in one layer or across the layers of a multiplex."""

import numpy as np
import pandas as pd

from multiplexwalk.analysis import cohesion, influence, routes
from multiplexwalk.analysis.layers import Layers
from multiplexwalk.checks import require_amount, require_choice, require_count
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex

_OF_INFLUENCE = ("coupling", "copies", "weighted")
_OF_PATHS = ("switch_cost", "n_sources", "weighted")
# The options that each measure takes.
_OPTIONS = {
    "pagerank": (*_OF_INFLUENCE, "restart"),
    "eigenvector": _OF_INFLUENCE,
    "katz": (*_OF_INFLUENCE, "attenuation"),
    "betweenness": (*_OF_PATHS, "copies"),
    "closeness": _OF_PATHS,
    "core": (),
    "clustering": ("weighted",),
}


def centrality(
    graph: Layer | Multiplex,
    measure: str = "pagerank",
    *,
    weighted: bool | None = None,
    rescale: bool | None = None,
    copies: bool = False,
    coupling: float | None = None,
    switch_cost: float | None = None,
    restart: float | None = None,
    attenuation: float | None = None,
    n_sources: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.Series:
    """Measure how central each node is.

    On one layer, each measure is that of networkx. On a multiplex, walks and paths may change layer
    through the coupling, and a node's score is the sum over its copies.

    Parameters
    ----------
    graph
        A `Layer` or a `Multiplex`.
    measure
        "pagerank", "eigenvector" or "katz", for a node that central nodes link to; "betweenness",
        for one on many shortest paths; "closeness", for one that the others reach in few steps;
        "core", the largest k for which it is among nodes that all have k edges to each other; or
        "clustering", the share of its pairs of neighbours that are linked.
    weighted
        Whether the weights count. By default they do for the first three measures only. On a path,
        an edge is then as long as one over its weight.
    rescale
        Divide each layer's weights by their mean. By default this is done, with a warning, only if
        the layers' means differ more than tenfold.
    copies
        Give a score for each (layer, node). Not for "closeness", "core" and "clustering".
    coupling
        For the first three measures, the weight of a link between two copies. By default 1.
    switch_cost
        For "betweenness" and "closeness", the length of a change of layer. By default 1. With 0,
        the layers are merged into one.
    restart
        For "pagerank", the chance of a jump to a random node. By default 0.15.
    attenuation
        For "katz", what each further step counts for. By default 0.1, or less where the sum would
        not converge: 0.9 over the largest eigenvalue. The result's `attrs` has the value.
    n_sources, seed
        Estimate "betweenness" or "closeness" from the paths of this many nodes, drawn with this
        seed. By default all nodes are used, in a time that grows as nodes times edges.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    pandas.Series
        By node, and named after the measure, ready for `with_attributes`.

    References
    ----------
    De Domenico et al. (2015) for the walks; Solé-Ribalta et al. (2014) for the paths; Cozzo et al.
    (2015) for clustering.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> ppi, pathway = mw.Layer.from_edges([("A", "B")]), mw.Layer.from_edges([("B", "C")])
    >>> mx = mw.Multiplex({"ppi": ppi, "pathway": pathway})
    >>> mw.centrality(mx, "pagerank").round(2).to_dict()
    {'A': 0.18, 'B': 0.65, 'C': 0.18}
    """
    require_choice("measure", measure, _OPTIONS)
    amounts = {"coupling": coupling, "switch_cost": switch_cost, "attenuation": attenuation}
    given = amounts | {"restart": restart, "n_sources": n_sources}
    given |= {"copies": copies or None, "weighted": weighted or None}
    if unused := [
        n for n, value in given.items() if value is not None and n not in _OPTIONS[measure]
    ]:
        raise InputError(f"{measure!r} has no use for {', '.join(unused)}. Leave that out.")
    for name, amount in amounts.items():
        require_amount(name, 0 if amount is None else amount)
    is_influence = "coupling" in _OPTIONS[measure]
    layers = Layers.of(
        graph, weighted=is_influence if weighted is None else weighted, rescale=rescale
    )
    used = {}
    if measure == "core":
        scores = cohesion.core_numbers(layers)
    elif measure == "clustering":
        scores = cohesion.clustering_coefficients(layers)
    elif is_influence:
        steps = layers.steps(1 if coupling is None else coupling)
        if measure == "pagerank":
            scores = influence.pagerank(steps, 0.15 if restart is None else restart, n_jobs)
        elif measure == "eigenvector":
            scores = influence.eigenvector(steps, layers.is_symmetric)
        else:
            scores, used["attenuation"] = influence.katz(steps, layers.is_symmetric, attenuation)
    else:
        if copies and switch_cost == 0:
            raise InputError("with switch_cost=0 the layers are merged, and there are no copies.")
        paths = routes.Routes.of(layers, 1 if switch_cost is None else switch_cost)
        count = routes.betweenness if measure == "betweenness" else routes.closeness
        scores = count(paths, _sources(layers, n_sources, seed), n_jobs)
    # As many copies as nodes are those nodes, in their order.
    if not copies and len(scores) > len(layers.nodes):
        scores = layers.by_node(scores)
    if measure in ("eigenvector", "katz"):
        scores = scores / scores.max()
        scores /= np.linalg.norm(scores)
    result = pd.Series(scores, layers.copy_index if copies else layers.nodes, name=measure)
    result.attrs = used
    return result


def _sources(layers: Layers, n_sources: int | None, seed: int) -> np.ndarray:
    n = len(layers.nodes)
    if n_sources is None:
        return np.arange(n)
    require_count("n_sources", n_sources, minimum=2)
    require_count("seed", seed, minimum=0)
    return np.random.default_rng(seed).permutation(layers.content_order())[:n_sources]
