"""A graph's parts in a `.mwz` archive, which keeps everything and is quick to read."""

from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import require_choice
from multiplexwalk.convert.adjacency import first_bad_weight
from multiplexwalk.convert.parts import GraphParts, LayerParts, Link, MultiplexParts
from multiplexwalk.formats import archive, exact
from multiplexwalk.formats.archive import (
    packed,
    packed_table,
    small_integers,
    unpacked,
    unpacked_table,
)
from multiplexwalk.numerics.sparse import entry_rows, index_type, keep_entries, symmetrize
from multiplexwalk.runtime.staging import PathLike

SUFFIX = ".mwz"
# Raise this when a change would make an older release misread a file, and keep reading the old.
_VERSION = 1


def write(graph: GraphParts, path: PathLike) -> None:
    kinds = [
        {
            "kind": exact.to_json(kind),
            "coupling": own.coupling,
            "attributes": packed_table(own.attributes),
            "layers": [_packed_layer(name, layer) for name, layer in own.layers.items()],
        }
        for kind, own in graph.kinds.items()
    ]
    links = [
        {
            "kinds": exact.to_json(pair),
            "directed": link.directed,
            "edges": _packed_matrix(link.matrix),
            "edge_attributes": packed_table(link.attributes),
        }
        for pair, link in graph.links.items()
    ]
    document = {"class": graph.graph_class, "kinds": kinds, "links": links}
    archive.write(path, "graph", _VERSION, document)


def _packed_layer(name: str, layer: LayerParts) -> dict[str, Any]:
    edges = layer.adjacency
    if not layer.directed:
        edges = keep_entries(edges, entry_rows(edges) <= edges.indices)
    return {
        "name": exact.to_json(name),
        "nodes": packed(layer.nodes),
        "directed": layer.directed,
        "edges": _packed_matrix(edges),
        "attributes": packed_table(layer.attributes),
        "edge_attributes": packed_table(layer.edge_attributes),
        "info": dict(layer.info),
        "record": packed_table(layer.record),
    }


def _packed_matrix(matrix: sparse.csr_array) -> dict[str, np.ndarray]:
    counts, targets = small_integers(np.diff(matrix.indptr)), small_integers(matrix.indices)
    return {"counts": counts, "targets": targets, "weights": matrix.data}


def read(stream: IO[bytes]) -> GraphParts:
    document = archive.read(stream, "graph", _VERSION)
    require_choice("the class", document["class"], ("Layer", "Multiplex", "Heterogeneous"))
    kinds: dict[Any, MultiplexParts] = {}
    for about in document["kinds"]:
        layers: dict[Any, LayerParts] = {
            exact.from_json(layer["name"]): _layer(layer) for layer in about["layers"]
        }
        attributes = unpacked_table(about["attributes"], MultiplexParts(layers).nodes)
        rule, options = about["coupling"]
        kinds[exact.from_json(about["kind"])] = MultiplexParts(layers, attributes, (rule, options))
    links: dict[Any, Link] = {}
    for about in document["links"]:
        pair: Any = exact.from_json(about["kinds"])
        matrix = _matrix(about["edges"], *(len(kinds[kind].nodes) for kind in pair))
        known = unpacked_table(about["edge_attributes"], pd.RangeIndex(matrix.nnz))
        links[pair] = Link(matrix, about["directed"], known)
    return GraphParts(document["class"], kinds, links)


def _layer(about: dict[str, Any]) -> LayerParts:
    nodes = exact.index_of(unpacked(about["nodes"]))
    edges = _matrix(about["edges"], len(nodes), len(nodes))
    return LayerParts(
        edges if about["directed"] else symmetrize(edges),
        nodes,
        about["directed"],
        unpacked_table(about["attributes"], nodes),
        dict(about["info"]),
        unpacked_table(about["record"]),
        unpacked_table(about["edge_attributes"]),
    )


def _matrix(about: dict[str, np.ndarray], n_rows: int, n_columns: int) -> sparse.csr_array:
    weights = about["weights"].astype(float, copy=False)
    dtype = index_type(max(n_columns, 2 * len(weights)))
    starts = np.concatenate([[0], about["counts"].cumsum(dtype=dtype)], dtype=dtype)
    matrix = sparse.csr_array(
        (weights, about["targets"].astype(dtype), starts), (n_rows, n_columns)
    )
    # Compiled code trusts these arrays.
    matrix.check_format()
    if first_bad_weight(weights) is not None:
        raise ValueError("a weight is negative or not finite")
    return matrix
