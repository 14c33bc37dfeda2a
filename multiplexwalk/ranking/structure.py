"""What is worked out from a network's edges alone, and kept for as long as the network lives."""

from functools import partial

import numpy as np
from scipy import sparse

from multiplexwalk.graphs.cache import cached
from multiplexwalk.graphs.gene_ids import require_like_ids
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.network import Network, multiplexes, require_network
from multiplexwalk.ranking.layer_weights import undirected_layers
from multiplexwalk.ranking.options import Shares
from multiplexwalk.ranking.states import States
from multiplexwalk.ranking.transition import one_way_links


def undirected(multiplex: Multiplex) -> list[sparse.csr_array]:
    return cached(multiplex, "undirected", None, lambda: undirected_layers(multiplex))


def states_of(network: Network) -> States:
    """The numbering of a network whose layers have like ids."""

    def checked() -> States:
        for multiplex in multiplexes(network).values():
            require_like_ids(multiplex)
        return States(network)

    require_network(network)
    return cached(network, "states", None, checked)


def degrees(network: Network, weights: Shares, *, with_links: bool = True) -> np.ndarray:
    """Each node's edges, where those in the best layer count in full, and its links."""
    states = states_of(network)
    kinds, counts = states.kinds, np.zeros(states.n_nodes)
    for (name, multiplex), own in zip(multiplexes(network).items(), weights, strict=True):
        by_layer = cached(multiplex, "degrees", None, partial(_edge_counts, multiplex))
        counts[kinds[name].nodes] = np.divide(own, max(own)) @ by_layer
    for (source, _), matrix in one_way_links(network).items() if with_links else ():
        counts[kinds[source].nodes] += matrix.count_nonzero(axis=1)
    return counts


def _edge_counts(multiplex: Multiplex) -> np.ndarray:
    """Layers by nodes, without loops."""
    counts = np.zeros((len(multiplex), len(multiplex.nodes)))
    for row, layer, positions in zip(counts, multiplex.values(), multiplex._positions, strict=True):
        edges = layer.adjacency
        loops = edges.diagonal() != 0
        arriving = edges.count_nonzero(axis=0) - loops if layer.directed else 0
        row[positions] = np.diff(edges.indptr) - loops + arriving
    return counts


def joined_edges(network: Network, weights: Shares | None = None) -> sparse.csr_array:
    """All layers and links as one undirected graph of the nodes, with layers by their `weights`."""
    kinds, blocks = multiplexes(network), {}
    for number, (name, multiplex) in enumerate(kinds.items()):
        own = weights[number] if weights else np.ones(len(multiplex))
        parts = [w * edges for w, edges in zip(own, undirected(multiplex), strict=True) if w]
        blocks[name, name] = sum(parts[1:], parts[0])
    for (a, b), matrix in one_way_links(network).items():
        blocks[a, b], blocks[b, a] = matrix, matrix.T
    return sparse.block_array([[blocks.get((a, b)) for b in kinds] for a in kinds], format="csr")
