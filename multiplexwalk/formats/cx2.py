"""CX2, the format of Cytoscape and NDEx that carries a layout and a style."""

import json
from collections import defaultdict
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from multiplexwalk.errors import InputError
from multiplexwalk.formats.cells import (
    Field,
    Row,
    json_members,
    json_text,
    output,
    type_name,
    typed,
    write_rows,
)
from multiplexwalk.formats.graph_tables import COUPLING, GraphTables, table_of
from multiplexwalk.formats.looks import (
    EDGE_COLOR,
    MISSING_COLOR,
    NODE_COLOR,
    NODE_SIZE,
    Continuous,
    Discrete,
    Style,
)
from multiplexwalk.runtime.staging import PathLike


def write(tables: GraphTables, path: PathLike, positions: np.ndarray, style: Style) -> None:
    tables = tables.for_cytoscape()
    n_nodes, n_edges = len(tables.nodes), len(tables.edges)
    network, edge_attributes = tables.network_attributes(), tables.edge_attributes()
    types = {"nodes": _types(tables.nodes), "edges": _types(edge_attributes)}
    declared = {"networkAttributes": dict.fromkeys(network, "string"), **types}
    declarations = {
        aspect: {name: {"d": kind} for name, kind in kinds.items()}
        for aspect, kinds in declared.items()
    }
    counts = {"attributeDeclarations": 1, "networkAttributes": 1}
    counts |= {
        "nodes": n_nodes,
        "edges": n_edges,
        "visualProperties": 1,
        "visualEditorProperties": 1,
    }
    head = [
        {"CXVersion": "2.0", "hasFragments": False},
        {"metaData": [{"name": name, "elementCount": count} for name, count in counts.items()]},
        {"attributeDeclarations": [declarations]},
        {"networkAttributes": [network]},
    ]
    tail = [
        {"visualProperties": [_visual_properties(tables, style, types)]},
        # Without this aspect, Desktop does not fit the network to its window.
        {"visualEditorProperties": [{"properties": {"nodeSizeLocked": False}}]},
        {"status": [{"error": "", "success": True}]},
    ]
    x, y = positions.T
    source, target = tables.ends()
    with output(path) as stream:
        stream.write(("[" + ",\n".join(map(json_text, head)) + ',\n{"nodes":[\n').encode())
        write_rows(stream, _element(tables.nodes, 0, x=x, y=y), n_nodes, ",\n")
        stream.write(b']},\n{"edges":[\n')
        # Cytoscape's converter loses an edge whose id a node has.
        write_rows(stream, _element(edge_attributes, n_nodes, s=source, t=target), n_edges, ",\n")
        stream.write(("]},\n" + ",\n".join(map(json_text, tail)) + "]\n").encode())


def _types(table: pd.DataFrame) -> dict[str, str]:
    return {name: type_name(typed(column)) for name, column in table.items()}


def _element(attributes: pd.DataFrame, first_id: int, **members: np.ndarray) -> Row:
    numbers = [Field(pa.array(values), before=f',"{key}":') for key, values in members.items()]
    ids = Field(pa.array(first_id + np.arange(len(attributes))))
    return ['{"id":', ids, *numbers, ',"v":{', *json_members(attributes), "}}"]


def _visual_properties(
    tables: GraphTables, style: Style, types: dict[str, dict[str, str]]
) -> dict[str, Any]:
    node_rules = {
        "NODE_BACKGROUND_COLOR": style.color,
        "NODE_WIDTH": style.size,
        "NODE_HEIGHT": style.size,
        "NODE_SHAPE": style.shape,
    }
    edge_rules = {"EDGE_LINE_COLOR": style.edge_color, "EDGE_WIDTH": style.width}
    if tables.directed:
        edge_rules["EDGE_TARGET_ARROW_COLOR"] = style.edge_color
    if tables.entities is not None:
        edge_rules["EDGE_LINE_STYLE"] = Discrete("interaction", {COUPLING: "dashed"})
    all_directed = tables.directed and tables.directions().all()
    if tables.directed and not all_directed:
        edge_rules["EDGE_TARGET_ARROW_SHAPE"] = Discrete("directed", {True: "triangle"})
    label = {"type": "PASSTHROUGH", "definition": {"attribute": "name", "type": "string"}}
    return {
        "default": {
            "network": {"NETWORK_BACKGROUND_COLOR": "#FFFFFF"},
            "node": {
                "NODE_SHAPE": "ellipse",
                "NODE_WIDTH": NODE_SIZE,
                "NODE_HEIGHT": NODE_SIZE,
                # Beside a mapping, only a node without a value has the default.
                "NODE_BACKGROUND_COLOR": MISSING_COLOR if style.color else NODE_COLOR,
                "NODE_BORDER_COLOR": EDGE_COLOR if style.color else "#FFFFFF",
                "NODE_BORDER_WIDTH": 1.0,
                "NODE_LABEL_COLOR": "#1C2630",
                "NODE_LABEL_FONT_SIZE": 10,
            },
            "edge": {
                "EDGE_LINE_COLOR": EDGE_COLOR,
                "EDGE_WIDTH": 1.0,
                "EDGE_OPACITY": 0.6,
                "EDGE_TARGET_ARROW_SHAPE": "triangle" if all_directed else "none",
            },
        },
        "nodeMapping": {"NODE_LABEL": label, **_mappings(node_rules, types["nodes"])},
        "edgeMapping": _mappings(edge_rules, types["edges"]),
    }


def _mappings(
    rules: dict[str, Discrete | Continuous | None], types: dict[str, str]
) -> dict[str, Any]:
    return {
        look: {
            "type": "DISCRETE" if isinstance(rule, Discrete) else "CONTINUOUS",
            "definition": {"attribute": rule.column, "type": types[rule.column], "map": _map(rule)},
        }
        for look, rule in rules.items()
        if rule is not None
    }


def _map(rule: Discrete | Continuous) -> list[dict[str, Any]]:
    if isinstance(rule, Discrete):
        return [{"v": value, "vp": look} for value, look in rule.looks.items()]
    (low, high), (first, last) = rule.limits, rule.looks
    outside, inside = ({"includeMin": flag, "includeMax": flag} for flag in (False, True))
    return [
        {"max": low, "maxVPValue": first, **outside},
        {"min": low, "max": high, "minVPValue": first, "maxVPValue": last, **inside},
        {"min": high, "minVPValue": last, **outside},
    ]


def read(stream: IO[bytes]) -> GraphTables:
    document = json.load(stream)
    if not (isinstance(document, list) and document and "CXVersion" in document[0]):
        raise InputError("this is not CX2: it does not start with CXVersion. Export it as CX2.")
    # An aspect may come in several fragments.
    aspects: dict[str, list[Any]] = defaultdict(list)
    for fragment in document[1:]:
        for name, elements in fragment.items():
            aspects[name] += elements
    for status in aspects["status"]:
        if not status.get("success", True):
            raise InputError(f"the program that wrote it reported a failure: {status.get('error')}")
    nodes, edges = aspects["nodes"], aspects["edges"]
    arrows = {
        style.get("default", {}).get("edge", {}).get("EDGE_TARGET_ARROW_SHAPE", "none")
        for style in aspects["visualProperties"]
    }
    return GraphTables.parsed(
        _attributes(aspects, "nodes").set_axis([str(node["id"]) for node in nodes]),
        _attributes(aspects, "edges"),
        ([str(edge["s"]) for edge in edges], [str(edge["t"]) for edge in edges]),
        directed=bool(arrows - {"none"}),
        attributes={
            key: value for row in aspects["networkAttributes"] for key, value in row.items()
        },
    )


def _attributes(aspects: dict[str, list[Any]], aspect: str) -> pd.DataFrame:
    """The elements' attributes under their full names, with the declared defaults filled in."""
    declared = {
        name: about
        for declarations in aspects["attributeDeclarations"]
        for name, about in declarations.get(aspect, {}).items()
    }
    aliases = {about["a"]: name for name, about in declared.items() if "a" in about}
    defaults = {
        about.get("a", name): about["v"] for name, about in declared.items() if "v" in about
    }
    records = [defaults | element.get("v", {}) for element in aspects[aspect]]
    return table_of(records).rename(columns=aliases)
