"""The JSON of cytoscape.js, which Cytoscape Desktop opens as .cyjs."""

import json
from typing import IO

import numpy as np
import pyarrow as pa

from multiplexwalk.errors import InputError
from multiplexwalk.formats.cells import (
    Field,
    Row,
    json_members,
    json_text,
    output,
    typed,
    write_rows,
)
from multiplexwalk.formats.graph_tables import GraphTables, table_of
from multiplexwalk.runtime.staging import PathLike


def write(tables: GraphTables, path: PathLike, positions: np.ndarray) -> None:
    tables = tables.for_cytoscape()
    ids = Field(typed(tables.nodes.index), json_text)
    source, target = (ids.take(end) for end in tables.ends())
    x, y = (Field(pa.array(axis)) for axis in positions.T)
    nodes: Row = ['{"data":{"id":', ids, ",", *json_members(tables.nodes)]
    nodes += ['},"position":{"x":', x, ',"y":', y, "}}"]
    # Nodes and edges share one set of ids.
    prefix = "e"
    while tables.nodes.index.str.startswith(prefix).any():
        prefix += "_"
    edges: Row = [f'{{"data":{{"id":"{prefix}', Field(pa.array(np.arange(len(tables.edges))))]
    edges += ['","source":', source, ',"target":', target, ","]
    edges += [*json_members(tables.edge_attributes()), "}}"]
    network = json_text(tables.network_attributes())
    with output(path) as stream:
        stream.write(f'{{"data":{network},"directed":{json_text(tables.directed)},\n'.encode())
        stream.write(b'"elements":{"nodes":[\n')
        write_rows(stream, nodes, len(tables.nodes), ",\n")
        stream.write(b'],\n"edges":[\n')
        write_rows(stream, edges, len(tables.edges), ",\n")
        stream.write(b"]}}\n")


def read(stream: IO[bytes]) -> GraphTables:
    document = json.load(stream)
    if not (isinstance(document, dict) and isinstance(document.get("elements"), dict)):
        raise InputError("this is not a .cyjs network: it has no elements with nodes and edges.")
    nodes, edges = (
        [element["data"] for element in document["elements"].get(group, [])]
        for group in ("nodes", "edges")
    )
    ids = [str(node.pop("id")) for node in nodes]
    ends = [str(edge["source"]) for edge in edges], [str(edge["target"]) for edge in edges]
    return GraphTables.parsed(
        table_of(nodes).set_axis(ids),
        table_of(edges),
        ends,
        directed=bool(document.get("directed")),
        attributes=dict(document.get("data", {})),
    )
