"""The recommended fusion: a walk that trusts layers and edges as far as other layers bear them out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import preview
from multiplexwalk.errors import warn
from multiplexwalk.fusion.common import Layers, as_multiplex, weight_vector
from multiplexwalk.fusion.walks import walk_fusion
from multiplexwalk.graphs import agreement
from multiplexwalk.graphs.coupling import NeighborCoupling
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.names import name_order
from multiplexwalk.numerics.parallel import limit_threads, run_threads, spans
from multiplexwalk.numerics.sparse import entry_rows, relabel, with_data
from multiplexwalk.numerics.spectral import N_EIGENVECTORS, diffusion_directions, graph_spectrum

# Past this many samples the exact routes cost more than the rest of the analysis.
_EXACT_UP_TO = 1_000
# Between these z-scores, a layer's best agreement goes from chance to certain.
_CHANCE_Z, _CERTAIN_Z = 3.0, 5.0
# With fewer shared edges than this to be expected by chance, a pair of layers cannot be judged.
_MIN_EXPECTED = 8
# What is left of an edge whose ends another layer puts in different regions.
_UNSUPPORTED = 0.1
# A region is what a walk of this many steps does not leave.
_REGION_STEPS = 32
_REGION_TOLERANCE = 0.2
_SEED_SHARE = 0.9
_EDGE_BLOCK = 2**14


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

    Unless `layer_weights` are given, each layer weighs as much as it agrees with another, so noise
    is left out, with a warning. Edges whose ends the other layers set apart are weakened. A sample
    uses only the layers that it has. See `fusion.rwrf` for the options.

    Above 1,000 samples the result holds each sample's strongest links, and `info["dropped_mass"]`
    is the share of the walks that it leaves out.
    """
    multiplex = as_multiplex(layers)
    is_present = multiplex.presence.to_numpy().T
    graphs = {n: agreement.neighborhoods(layer, multiplex.nodes) for n, layer in multiplex.items()}
    if layer_weights is None:
        layer_weights = _weights_by_agreement(
            agreement.pair_table(graphs, is_present), list(graphs)
        )
    weights = weight_vector(multiplex, layer_weights)
    with limit_threads(n_jobs):
        supported = _weigh_edges(multiplex, list(graphs.values()), weights / weights.max(), n_jobs)
    evidence = (weights > 0) @ is_present.astype(float)
    return walk_fusion(
        "walk",
        supported,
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


def _weights_by_agreement(pairs: pd.DataFrame, names: list[str]) -> dict[str, float]:
    """In proportion to each layer's best z-score; equal if no two layers surely agree."""
    best = np.full(len(names), np.nan)
    for first, second, expected, z in pairs[["layer", "other", "expected", "z"]].to_numpy():
        if expected >= _MIN_EXPECTED:
            ends = [names.index(first), names.index(second)]
            best[ends] = np.fmax(best[ends], z)
    is_judged = ~np.isnan(best)
    if not is_judged.any():
        return {}
    best[~is_judged] = best[is_judged].max()
    certainty = np.clip((best - _CHANCE_Z) / (_CERTAIN_Z - _CHANCE_Z), 0, 1)
    weights = certainty * best / max(best.max(), 1) + (1 - certainty.max())
    is_alone = is_judged & (certainty == 0)
    if is_alone.any():
        alone = [name for name, flag in zip(names, is_alone, strict=True) if flag]
        fate = "left out of" if certainty.max() == 1 else "kept in"
        warn(
            f"{preview(alone, 10)}: no agreement with any other layer beyond chance, so noise, "
            f"shuffled sample ids or an unrelated signal; {fate} the fusion. "
            "Set layer_weights to decide yourself."
        )
    return dict(zip(names, weights.tolist(), strict=True))


def _weigh_edges(
    multiplex: Multiplex, graphs: list[sparse.csr_array], trust: np.ndarray, n_jobs: int | None
) -> Multiplex:
    """Scale each edge by how close its ends lie in each other layer, to the power of its trust."""
    if len(multiplex) == 1:
        return multiplex
    order = name_order(multiplex.nodes)
    regions = {
        name: (_regions(graph, order, n_jobs), power)
        for name, graph, power in zip(multiplex, graphs, trust, strict=True)
        if power > 0
    }
    layers = {}
    for name, layer in multiplex.items():
        adjacency, positions = layer.adjacency, multiplex.nodes.get_indexer(layer.nodes)
        weights = adjacency.data.copy()
        for other, (points, power) in regions.items():
            if other != name and adjacency.nnz:
                weights *= _support(adjacency, points[positions], n_jobs) ** np.float32(power)
        layers[name] = Layer(with_data(adjacency, weights), layer.nodes, directed=layer.directed)
    return Multiplex(layers, multiplex.coupling, attributes=multiplex.attributes)


def _regions(graph: sparse.csr_array, order: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Unit vectors that are alike within a region of the graph; NaN for a node without edges."""
    linked = order[np.diff(graph.indptr)[order] > 0]
    points = np.full((len(order), min(N_EIGENVECTORS, len(linked))), np.nan, dtype=np.float32)
    if len(linked):
        positions = np.full(len(order), -1)
        positions[linked] = np.arange(len(linked))
        part = relabel(graph, positions, len(linked))
        values, vectors = graph_spectrum(part, N_EIGENVECTORS, _REGION_TOLERANCE, n_jobs)
        points[linked] = diffusion_directions(values, vectors, _REGION_STEPS)
    return points


def _support(adjacency: sparse.csr_array, points: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """For each edge, from `_UNSUPPORTED` to 1; the mean where the other layer lacks an end."""
    rows = entry_rows(adjacency)

    def cosines(edges: slice) -> np.ndarray:
        ends = (points.take(nodes[edges], axis=0) for nodes in (rows, adjacency.indices))
        return np.einsum("ij,ij->i", *ends)

    blocks = spans(adjacency.nnz, _EDGE_BLOCK)
    closeness = np.concatenate(list(run_threads(cosines, blocks, n_jobs=n_jobs))).clip(0, 1)
    is_unknown = np.isnan(closeness)
    if is_unknown.any():
        closeness[is_unknown] = 1 if is_unknown.all() else closeness[~is_unknown].mean(dtype=float)
    return _UNSUPPORTED + (1 - _UNSUPPORTED) * closeness
