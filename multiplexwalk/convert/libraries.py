"""Tables to and from the graphs of networkx and igraph."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import require_type
from multiplexwalk.convert.foreign import Attribute, interpret
from multiplexwalk.convert.parts import GraphParts
from multiplexwalk.convert.restore import AlteredError, restore
from multiplexwalk.errors import InputError
from multiplexwalk.formats.graph_tables import GraphTables, narrowed, structure_in, table_of
from multiplexwalk.runtime.progress import working

if TYPE_CHECKING:
    import igraph
    import networkx as nx


@working("Converting")
def to_networkx(tables: GraphTables) -> "nx.Graph":
    import networkx as nx

    tables = tables.both_ways()
    has_parallel_edges = tables.entities is None and tables.structure["class"] != "Layer"
    classes = [[nx.Graph, nx.DiGraph], [nx.MultiGraph, nx.MultiDiGraph]]
    keys = _keys(tables)
    graph = classes[has_parallel_edges][tables.directed](**_graph_attributes(tables, keys))
    graph.add_nodes_from(zip(keys, _records(tables.nodes), strict=True))
    columns = [keys[end].tolist() for end in tables.ends()]
    if has_parallel_edges:
        columns.append(tables.edges["interaction"].tolist())
    graph.add_edges_from(zip(*columns, _records(tables.edge_attributes()), strict=True))
    return graph


def _graph_attributes(tables: GraphTables, ids: Iterable[object]) -> dict[str, str]:
    structure = tables.structure | {"ids_checksum": _ids_checksum(ids, tables.directed)}
    return replace(tables, structure=structure).network_attributes()


def _valid_structure(
    attributes: Mapping[str, Any], ids: Iterable[object], directed: bool
) -> dict[str, Any]:
    """The structure among a graph's attributes, or none if its ids or direction have changed.

    Relabelling a graph, or making it undirected, leaves all of its attributes as they were.
    """
    structure = structure_in(attributes)
    checksum = structure.get("ids_checksum")
    return structure if checksum is None or checksum == _ids_checksum(ids, directed) else {}


def _ids_checksum(ids: Iterable[object], directed: bool) -> int:
    return zlib.crc32("\n".join(map(str, [directed, *ids])).encode())


def _keys(tables: GraphTables) -> np.ndarray:
    """Each row's name, in a tuple after its kind and its layer where it has those."""
    has_level = {
        "kind": tables.structure["class"] == "Heterogeneous",
        "layer": tables.entities is not None,
    }
    levels = [tables.nodes[level] for level, is_there in has_level.items() if is_there]
    names = np.asarray(tables.names)
    return np.fromiter(zip(*levels, names, strict=True), object, len(names)) if levels else names


def _records(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """A mapping for each row, without its missing cells."""
    names, rows = list(table), zip(*_lists(table).values(), strict=True)
    if not table.isna().any(axis=None):
        return (dict(zip(names, row, strict=False)) for row in rows)
    return ({k: v for k, v in zip(names, row, strict=False) if v is not None} for row in rows)


def _lists(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {name: column.to_numpy(object, na_value=None).tolist() for name, column in table.items()}


@working("Converting")
def from_networkx(graph: "nx.Graph") -> GraphTables:
    import networkx as nx

    require_type(graph, nx.Graph, "a graph of networkx")
    row = {node: number for number, node in enumerate(graph)}
    nodes = table_of(list(graph.nodes.values())).set_axis(pd.Index(list(row), tupleize_cols=False))
    triples = list(graph.edges(data=True))
    edges = table_of([attributes for _, _, attributes in triples])
    for side, end in enumerate(("source", "target")):
        edges[end] = np.fromiter((row[triple[side]] for triple in triples), np.intp, len(triples))
    structure = _valid_structure(graph.graph, graph, graph.is_directed())
    return GraphTables(nodes, edges, graph.is_directed(), structure=structure)


@working("Converting")
def to_igraph(tables: GraphTables) -> "igraph.Graph":
    import igraph

    tables = tables.both_ways()
    nodes = _lists(tables.nodes)
    # igraph finds a vertex by its name, which must therefore differ between copies.
    nodes |= {"name": tables.nodes.index.tolist(), "shared name": nodes["name"]}
    graph = igraph.Graph(
        len(tables.nodes),
        directed=tables.directed,
        graph_attrs=_graph_attributes(tables, nodes["name"]),
        vertex_attrs=nodes,
    )
    graph.add_edges(zip(*(end.tolist() for end in tables.ends()), strict=True))
    for name, values in _lists(tables.edge_attributes()).items():
        graph.es[name] = values
    return graph


@working("Converting")
def from_igraph(graph: "igraph.Graph") -> GraphTables:
    import igraph

    require_type(graph, igraph.Graph, "a graph of igraph")
    nodes, edges = (
        pd.DataFrame(
            {
                name: narrowed(pd.Series(sequence[name], dtype=object))
                for name in sequence.attributes()
            },
            range(len(sequence)),
        )
        for sequence in (graph.vs, graph.es)
    )
    edges["source"], edges["target"] = np.array(graph.get_edgelist(), np.intp).reshape(-1, 2).T
    attributes = {name: graph[name] for name in graph.attributes()}
    structure = _valid_structure(attributes, nodes.get("name", ()), graph.is_directed())
    has_copies = "layer" in nodes and structure_in(attributes)
    if (structure or has_copies) and "shared name" in nodes:
        nodes = nodes.set_index("name").rename(columns={"shared name": "name"})
    return GraphTables(nodes, edges, graph.is_directed(), structure=structure)


@working("Converting")
def graph_parts(
    tables: GraphTables, wanted: str, weight: Attribute, layer: str | None, *, keep_ids: bool
) -> GraphParts:
    """The graph that we made, if it is unchanged and of the `wanted` class; else what it seems."""
    if tables.structure.get("class") == wanted and weight is None and layer is None:
        with suppress(AlteredError):
            return restore(tables)
    if wanted == "Heterogeneous":
        raise InputError(
            "only a graph made from a Heterogeneous network, with the same nodes, converts "
            "back to one. Convert each kind of node, and join them with Heterogeneous(...)."
        )
    if wanted == "Layer" and layer is not None:
        raise InputError("a Layer takes all edges. To split them by layer, use Multiplex.")
    # An undirected graph has forgotten which end of an edge came first, whatever the edge says.
    directed = None if tables.directed else False
    return interpret(
        tables, wanted, weight=weight, layer=layer, directed=directed, keep_ids=keep_ids
    )
