"""The form in which every graph reaches every file format, and comes back from it."""

import json
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from multiplexwalk.checks import preview, require_unique
from multiplexwalk.errors import InputError

# The interaction of an edge between two copies in different layers.
COUPLING = "coupling"
# The network attribute that holds `GraphTables.structure`.
STRUCTURE = "multiplexwalk"
# The node column with a copy of it, as Cytoscape Desktop's GraphML keeps nothing but columns.
SPARE_STRUCTURE = "__multiplexwalk"


@dataclass(frozen=True)
class GraphTables:
    """A graph as a node table and an edge table.

    `nodes` is indexed by a unique, readable text id, and has the column `name`. `edges` has the
    columns `source` and `target` (row positions in `nodes`), `weight` and `interaction` (a
    category), and holds an undirected edge once. Where only some edges have a direction, the
    graph is `directed` and a column `directed` says which. Any other column is an attribute.
    Tables that were read from a file may lack all columns but `source` and `target`.
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame
    directed: bool
    name: str = "network"
    # What a reader should know, such as that weak edges were left out.
    description: str = ""
    # JSON values that, with the tables, restore the graph whole.
    structure: dict[str, Any] = field(default_factory=dict)
    # Where the rows of `nodes` are layer copies: the number of the entity that each stands for.
    entities: np.ndarray | None = None
    # The nodes' names as the graph has them, before they became text.
    names: np.ndarray | None = None
    # Whether the file once had a structure, which another program may have dropped since.
    was_ours: bool = False

    @classmethod
    def parsed(
        cls,
        nodes: pd.DataFrame,
        edges: pd.DataFrame,
        ends: tuple[Sequence[str], Sequence[str]],
        directed: bool,
        attributes: Mapping[str, Any],
    ) -> "GraphTables":
        """Tables from what a file holds: `ends` are the ids of the edges' sources and targets."""
        require_unique(nodes.index, "node ids")
        known = pa.array(nodes.index.tolist(), pa.large_string())
        for end, given in zip(("source", "target"), ends, strict=True):
            ids = pa.array(given, known.type)
            rows = pc.index_in(ids, known)
            if rows.null_count:
                unknown = preview(ids.filter(rows.is_null()).unique().to_pylist())
                raise InputError(f"edges lead to nodes that are not declared: {unknown}.")
            edges[end] = rows.to_numpy()
        was_ours = STRUCTURE in attributes
        stored = [attributes.get(STRUCTURE), *nodes.get(SPARE_STRUCTURE, pd.Series()).dropna()]
        structure = structure_in({STRUCTURE: next(filter(None, stored), "{}")})
        return cls(nodes, edges, directed, structure=structure, was_ours=was_ours)

    def network_attributes(self) -> dict[str, str]:
        structure = json.dumps(self.structure, separators=(",", ":"), default=json_stand_in)
        return {"name": self.name, "description": self.description, STRUCTURE: structure}

    def fingerprint(self) -> int:
        """Changes when nodes are added, dropped, renamed or reordered."""
        names = self.nodes["name"].tolist() if "name" in self.nodes else []
        return zlib.crc32("\n".join(map(str, names)).encode())

    def edge_attributes(self) -> pd.DataFrame:
        return self.edges.drop(columns=["source", "target"])

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self.edges["source"].to_numpy(), self.edges["target"].to_numpy()

    def is_coupling(self) -> np.ndarray:
        """Which edges join the layers of one multiplex."""
        return (self.edges["interaction"] == COUPLING).to_numpy() & (self.entities is not None)

    def directions(self) -> np.ndarray:
        """Which edges lead one way only."""
        if "directed" in self.edges:
            return self.edges["directed"].to_numpy(bool)
        return np.full(len(self.edges), self.directed)

    def for_cytoscape(self) -> "GraphTables":
        """With the directions and the structure in columns, which Desktop never drops."""
        spare = np.full(len(self.nodes), None)
        spare[:1] = self.network_attributes()[STRUCTURE]
        nodes = self.nodes.assign(**{SPARE_STRUCTURE: spare})
        return replace(self, nodes=nodes, edges=self.edges.assign(directed=self.directions()))

    def upside_down(self) -> "GraphTables":
        """With the nodes in the opposite order, as Cytoscape Desktop saves them."""
        source, target = (len(self.nodes) - 1 - end for end in self.ends())
        edges = self.edges.assign(source=source, target=target)
        return replace(self, nodes=self.nodes.iloc[::-1], edges=edges)

    def both_ways(self) -> "GraphTables":
        """For formats with one direction for all edges: an undirected edge becomes two arcs."""
        if "directed" not in self.edges:
            return self
        edges = self.edges
        undirected = edges[~edges["directed"] & (edges["source"] != edges["target"])]
        back = undirected.rename(columns={"source": "target", "target": "source"})
        return replace(self, edges=pd.concat([edges, back], ignore_index=True))


def structure_in(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The structure among a network's attributes, which is empty for another program's graph."""
    return dict(json.loads(attributes.get(STRUCTURE, "{}")))


def distinct(names: Iterable[str], fold: Callable[[str], str] = str) -> list[str]:
    """The names, with a number added to each that repeats an earlier one once folded."""
    taken: dict[str, str] = {}
    for name in names:
        candidate, number = name, 1
        while fold(candidate) in taken:
            number += 1
            candidate = f"{name}_{number}"
        taken[fold(candidate)] = candidate
    return list(taken.values())


def table_of(records: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A table from one mapping a row, in which whole numbers stay whole beside missing cells."""
    table = pd.DataFrame(records, index=range(len(records)), dtype=object)
    return pd.DataFrame({name: narrowed(column) for name, column in table.items()}, table.index)


def narrowed(column: pd.Series) -> pd.Series:
    """A column of Python objects under the type that they share."""
    kind = pd.api.types.infer_dtype(column)
    if column.hasnans and kind in ("integer", "boolean"):
        with suppress(OverflowError, TypeError):
            return column.astype("Int64" if kind == "integer" else "boolean")
    return column.infer_objects()


def json_stand_in(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
