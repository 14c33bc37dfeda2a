"""The recommended fusion: a walk that trusts layers and edges as far as others bear them out."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from multiplexwalk.fusion.common import Layers, as_multiplex, weight_vector
from multiplexwalk.fusion.trust import trusts_and_weights
from multiplexwalk.fusion.walks import walk_fusion
from multiplexwalk.graphs.agreement import LayerSpectrum, layer_spectrum
from multiplexwalk.graphs.coupling import NeighborCoupling
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.numerics.products import edge_products
from multiplexwalk.numerics.sparse import with_data
from multiplexwalk.numerics.spectra.clustering import N_EIGENVECTORS, diffusion_directions
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.threads import limit_threads, run_threads, spans

# Past this many samples the exact routes cost more than the rest of the analysis.
_EXACT_UP_TO = 500
# What is left of an edge whose ends another layer puts in different regions.
_UNSUPPORTED = 0.05
# A region is what a walk of this many steps does not leave.
_REGION_STEPS = 16
_SEED_SHARE = 0.9
_BLOCK = 2**16


def fuse(
    layers: Layers,
    *,
    restart: float = 0.7,
    stay: float | None = None,
    layer_weights: Mapping[str, float] | None = None,
    route: str = "auto",
    n_jobs: int | None = None,
) -> Layer:
    """Fuse a multiplex into one network, by a walk with restart that follows its coupling.

    This is the recommended fusion. Edges whose ends the other layers set apart are weakened. A
    sample uses only the layers that it has, so none needs to have them all.

    Parameters
    ----------
    layers
        A `Multiplex` of samples, or a mapping of names to layers.
    restart, stay
        As in `fusion.rwrf`.
    layer_weights
        Weights by name, where a layer that is not named weighs 1. With None, a layer weighs more
        the more it agrees with the others. One with neither structure nor agreement is left out,
        as is a copy of another, with a warning.
    route
        As in `fusion.rwrf`, but "auto" takes the sparse route for sparse layers of over 500
        samples, where that keeps enough of the walks.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Layer
        The fused network, ready for `cluster`. Its `info` holds the settings, among them the
        `layer_weights` that were used.

    References
    ----------
    The walk is that of Wen et al. (2021). The weighing of layers and edges is this library's.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> fused = mw.fuse(mw.Multiplex.from_features(cohort))
    >>> list(fused.info["layer_weights"])
    ['layer1', 'layer2']
    >>> mw.cluster(fused).sizes.tolist()
    [20, 20, 20]
    """
    multiplex = as_multiplex(layers)
    weights = weight_vector(multiplex, layer_weights)
    trusts = weights / weights.max()
    if len(multiplex) > 1:
        with working("Comparing the layers"), limit_threads(n_jobs):
            spectra = {n: layer_spectrum(own, multiplex.nodes) for n, own in multiplex.items()}
            if layer_weights is None:
                trusts, weights = trusts_and_weights(multiplex, spectra)
            multiplex = _supported(multiplex, spectra, trusts)
        del spectra
    evidence = np.zeros(len(multiplex.nodes))
    for layer, trust in zip(multiplex.values(), trusts, strict=True):
        is_linked = np.diff(layer.adjacency.indptr) > 0
        evidence[multiplex.nodes.get_indexer(layer.nodes)] += trust * is_linked
    return walk_fusion(
        "walk",
        multiplex,
        weights,
        restart=restart,
        stay=stay,
        route=route,
        n_jobs=n_jobs,
        seed_share=_SEED_SHARE if isinstance(multiplex.coupling, NeighborCoupling) else None,
        exact_up_to=_EXACT_UP_TO,
        # A sample measured in more layers is better placed, so its links count for more.
        node_weights=np.maximum(evidence, 1) / evidence.max() if np.ptp(evidence) else None,
    )


def _supported(
    multiplex: Multiplex, spectra: Mapping[str, LayerSpectrum], trusts: np.ndarray
) -> Multiplex:
    """The multiplex with its edges weighed by the other layers."""
    trusts = trusts * [shape.links.nnz > 0 for shape in spectra.values()]
    regions = np.zeros((len(multiplex.nodes), len(spectra), N_EIGENVECTORS), np.float32)
    for number, (_, _, values, vectors) in enumerate(spectra.values()):
        regions[:, number, : len(values)] = diffusion_directions(values, vectors, _REGION_STEPS)
    layers = {}
    for number, (name, layer) in enumerate(multiplex.items()):
        judges = np.setdiff1d(np.flatnonzero(trusts), number)
        adjacency = layer.adjacency
        if len(judges) and adjacency.nnz:
            points = regions[multiplex.nodes.get_indexer(layer.nodes)[:, None], judges]
            support = _support(adjacency, points, trusts[judges])
            adjacency = with_data(adjacency, np.multiply(support, adjacency.data, out=support))
        layers[name] = Layer(adjacency, layer.nodes, directed=layer.directed, info=layer.info)
    return Multiplex(layers, multiplex.coupling, attributes=multiplex.attributes)


def _support(adjacency: sparse.csr_array, points: np.ndarray, trusts: np.ndarray) -> np.ndarray:
    """For each edge, a factor from `_UNSUPPORTED` to 1 from each other layer, as it is trusted.

    `points` is nodes by layers by directions. An edge with an end that a layer lacks gets the mean.
    """
    closeness = edge_products(adjacency, points)
    closeness.clip(0, 1, out=closeness)

    def combine(edges: slice) -> np.ndarray:
        logs = np.log(_UNSUPPORTED + (1 - _UNSUPPORTED) * closeness[:, edges])
        return np.exp((logs * trusts[:, None]).sum(axis=0))

    for own in closeness:
        if (is_unknown := np.isnan(own)).any():
            own[is_unknown] = 1 if is_unknown.all() else own[~is_unknown].mean(dtype=float)
    blocks = spans(adjacency.nnz, _BLOCK // len(trusts))
    return np.concatenate(list(run_threads(combine, blocks)))
