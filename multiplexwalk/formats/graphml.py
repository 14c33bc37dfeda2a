"""GraphML, written as Cytoscape's parser needs it and read from any program."""

import re
from typing import IO
from xml.parsers import expat
from xml.sax import saxutils

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from multiplexwalk.checks import quoted
from multiplexwalk.errors import InputError
from multiplexwalk.formats.cells import (
    Field,
    Row,
    finite,
    output,
    to_column,
    type_name,
    typed,
    write_rows,
)
from multiplexwalk.formats.graph_tables import GraphTables, narrowed
from multiplexwalk.runtime.staging import PathLike

# An XML reader would turn these into spaces, or end an attribute at them.
_ENTITIES = {'"': "&quot;"} | {space: f"&#{ord(space)};" for space in "\t\n\r"}
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OPENING = (
    b'<?xml version="1.0" encoding="UTF-8"?>\n'
    b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)
_CLOSING = b"</graph>\n</graphml>\n"
_TYPES = {
    "boolean": pa.bool_(),
    "int": pa.int64(),
    "integer": pa.int64(),
    "long": pa.int64(),
    "float": pa.float64(),
    "double": pa.float64(),
}


def write(tables: GraphTables, path: PathLike) -> None:
    tables = tables.both_ways().for_cytoscape()
    keys: list[str] = []

    def declare(owner: str, name: str, kind: str) -> str:
        key = f"d{len(keys)}"
        keys.append(
            f'<key id="{key}" for="{owner}" attr.name="{_escape(name)}" attr.type="{kind}"/>\n'
        )
        return f'<data key="{key}">'

    def fields(owner: str, table: pd.DataFrame, shared: str) -> list[Field]:
        columns = {name: finite(typed(column)) for name, column in table.items()}
        columns[f"shared {shared}"] = columns[shared]
        return [
            Field(values, _escape, declare(owner, name, type_name(values)), "</data>")
            for name, values in columns.items()
        ]

    network = "".join(
        f"{declare('graph', name, 'string')}{_escape(value)}</data>\n"
        for name, value in tables.network_attributes().items()
    )
    ids = Field(typed(tables.nodes.index), _escape)
    source, target = (ids.take(end) for end in tables.ends())
    nodes: Row = ['<node id="', ids, '">', *fields("node", tables.nodes, "name"), "</node>\n"]
    edges: Row = ['<edge source="', source, '" target="', target, '">']
    edges += [*fields("edge", tables.edge_attributes(), "interaction"), "</edge>\n"]
    direction = "directed" if tables.directed else "undirected"
    graph = f'<graph id="{_escape(tables.name)}" edgedefault="{direction}">\n'
    with output(path) as stream:
        stream.write(_OPENING + "".join([*keys, graph, network]).encode())
        write_rows(stream, nodes, len(tables.nodes))
        write_rows(stream, edges, len(tables.edges))
        stream.write(_CLOSING)


def _escape(text: str) -> str:
    if _UNSTORABLE.search(text):
        raise InputError(
            f"{quoted(text[:80])} holds a control character, which XML cannot store. "
            "Remove it, or write CX2."
        )
    return saxutils.escape(text, _ENTITIES)


def read(stream: IO[bytes]) -> GraphTables:
    document = _Document()
    document.parser.ParseFile(stream)
    return document.tables()


class _Elements:
    """The nodes, the edges or the graphs of a document, with their data by key."""

    def __init__(self) -> None:
        self.count = 0
        self.cells: dict[str, tuple[list[int], list[str]]] = {}


class _Document:
    """Collects a document's columns as the parser meets them, without building a tree."""

    def __init__(self) -> None:
        self.keys: dict[str, dict[str, str]] = {}
        self.elements = {tag: _Elements() for tag in ("graph", "node", "edge")}
        self.ids: list[str] = []
        self.sources: list[str] = []
        self.targets: list[str] = []
        self.directed = False
        self.own_directions: dict[int, bool] = {}
        self._open: list[tuple[_Elements, int]] = [(self.elements["graph"], 0)]
        self._text: list[str] = []
        self._key = ""
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._root
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text.append
        self.parser.EntityDeclHandler = _refuse_entities

    def _root(self, tag: str, _: dict[str, str]) -> None:
        if tag != "graphml":
            raise InputError(f"this is not GraphML: it starts with <{tag}>, not <graphml>.")
        self.parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "data":
            self._key = attributes["key"]
        elif tag in self.elements:
            elements = self.elements[tag]
            self._open.append((elements, elements.count))
            if tag == "edge":
                self.sources.append(attributes["source"])
                self.targets.append(attributes["target"])
                if "directed" in attributes:
                    self.own_directions[elements.count] = attributes["directed"] in ("true", "1")
            elif tag == "node":
                self.ids.append(attributes["id"])
            elif not elements.count:
                self.directed = attributes.get("edgedefault") == "directed"
            elif len(self._open) == 2:
                raise InputError("it holds several graphs. Save each in a file of its own.")
            elements.count += 1
        elif tag == "key":
            self._key = attributes["id"]
            self.keys[self._key] = attributes
        elif tag == "hyperedge":
            raise InputError("it holds hyperedges. Save it with ordinary edges.")
        self._text.clear()

    def _end(self, tag: str) -> None:
        if tag == "data":
            elements, row = self._open[-1]
            if self._key not in elements.cells:
                elements.cells[self._key] = [], []
            rows, values = elements.cells[self._key]
            rows.append(row)
            values.append("".join(self._text))
        elif tag in self.elements:
            self._open.pop()
        elif tag == "default":
            self.keys[self._key]["default"] = "".join(self._text)

    def tables(self) -> GraphTables:
        if not self.elements["graph"].count:
            raise InputError("this GraphML file holds no graph.")
        edges = self._table("edge")
        if set(self.own_directions.values()) - {self.directed}:
            directions = np.full(len(edges), self.directed)
            directions[list(self.own_directions)] = list(self.own_directions.values())
            edges["directed"] = directions
        return GraphTables.parsed(
            self._table("node").set_axis(self.ids),
            edges,
            (self.sources, self.targets),
            self.directed,
            {name: cells.dropna().get(0) for name, cells in self._table("graph").items()},
        )

    def _table(self, tag: str) -> pd.DataFrame:
        elements = self.elements[tag]
        columns: dict[str, pd.Series] = {}
        declared = [key for key, about in self.keys.items() if about.get("for") == tag]
        for key in dict.fromkeys([*declared, *elements.cells]):
            about = self.keys.get(key, {})
            if "yfiles.type" in about:
                continue
            rows, values = elements.cells.get(key, ([], []))
            place = np.full(elements.count, -1)
            place[rows] = np.arange(len(rows))
            text = pa.array(values, pa.large_string()).take(pa.array(place, mask=place < 0))
            name = about.get("attr.name", key)
            text = text.fill_null(about["default"]) if "default" in about else text
            column = _column(name, text, about.get("attr.type", "string"))
            if name in columns:
                # networkx declares a name once for each type that it meets.
                column = narrowed(column.astype(object).where(column.notna(), columns[name]))
            columns[name] = column
        return pd.DataFrame(columns, index=range(elements.count))


def _column(name: str, text: pa.Array, kind: str) -> pd.Series:
    if kind not in _TYPES:
        return text.to_pandas()
    text = pc.utf8_trim_whitespace(text)
    try:
        values = pc.if_else(pc.equal(text, ""), None, text).cast(_TYPES[kind])
    except pa.ArrowInvalid as error:
        raise InputError(f"the attribute {quoted(name)} is declared as {kind}: {error}.") from None
    return to_column(values)


def _refuse_entities(name: str, *_: object) -> None:
    raise InputError(
        f"it declares the XML entity {quoted(name)}. GraphML needs none, and entities can expand "
        "without limit or read other files, so the file was not read."
    )
