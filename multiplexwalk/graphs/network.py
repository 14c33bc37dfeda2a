"""Any graph, whichever of the three classes it is of."""

from collections.abc import Mapping

from multiplexwalk.checks import require_type
from multiplexwalk.convert.parts import GraphParts
from multiplexwalk.graphs.base import KeptEdges
from multiplexwalk.graphs.heterogeneous import Heterogeneous
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex

Network = Layer | Multiplex | Heterogeneous


def require_layer(layer: object) -> None:
    advice = "Fuse a Multiplex with mw.fuse, or wrap a matrix with mw.Layer.from_adjacency."
    require_type(layer, Layer, "a Layer", advice)


def require_multiplex(multiplex: object) -> None:
    require_type(multiplex, Multiplex, "a Multiplex", "Build one with Multiplex.from_features.")


def require_network(network: object) -> None:
    wanted = "a Layer, a Multiplex or a Heterogeneous network"
    require_type(network, Network, wanted, "Build one with mw.Layer.from_edges.")


def node_noun(graph: Layer | Multiplex) -> str:
    """What messages call the nodes: "sample" if the graph was made from a table of them."""
    infos = [layer.info for layer in multiplexes(graph)["node"].values()]
    is_of_samples = any(i.get("of_samples", "n_features" in i or "method" in i) for i in infos)
    return "sample" if is_of_samples else "node"


def multiplexes(network: Network) -> Mapping[str, Multiplex]:
    """Any network as a mapping of kinds to multiplexes."""
    require_network(network)
    if isinstance(network, Heterogeneous):
        return network
    return {"node": Multiplex({"layer": network}) if isinstance(network, Layer) else network}


def parts_of(network: Network, n_neighbors: KeptEdges = None) -> GraphParts:
    require_network(network)
    return network._parts(n_neighbors)


def assemble(parts: GraphParts) -> Network:
    if parts.graph_class == "Layer":
        return Layer._from_parts(parts)
    return (Multiplex if parts.graph_class == "Multiplex" else Heterogeneous)._from_parts(parts)
