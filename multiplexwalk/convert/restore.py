"""From tables that `tabulate` made back to the parts of the very graph."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import require_unique
from multiplexwalk.convert.adjacency import edge_columns, numbered_layer, numbered_link
from multiplexwalk.convert.edge_attributes import edge_checksum, edge_ends
from multiplexwalk.convert.foreign import differs_by_copy, user_columns, user_edge_columns
from multiplexwalk.convert.parts import GraphParts, LayerParts, Link, MultiplexParts
from multiplexwalk.convert.tabulation import FORMAT_VERSION
from multiplexwalk.errors import InputError
from multiplexwalk.formats import exact
from multiplexwalk.formats.archive import require_version
from multiplexwalk.formats.graph_tables import COUPLING, GraphTables


class AlteredError(Exception):
    """Another program changed the tables, so that their structure no longer describes them."""


def restore(tables: GraphTables) -> GraphParts:
    """The Layer, Multiplex or Heterogeneous network. Edited values and edges are kept."""
    require_version(tables.structure.get("version"), FORMAT_VERSION)
    with suppress(AlteredError):
        return _restored(tables)
    return _restored(tables.upside_down())


def _restored(tables: GraphTables) -> GraphParts:
    if tables.structure.get("fingerprint") != tables.fingerprint():
        raise AlteredError
    try:
        return _Restorer(tables).graph()
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise AlteredError from error


class _Restorer:
    def __init__(self, tables: GraphTables) -> None:
        self._nodes, self._structure = tables.nodes, tables.structure
        self._source, self._target = tables.ends()
        self._weight, self._edges_of = np.empty(0), {}
        if len(tables.edges):
            if tables.edges["weight"].hasnans:  # we give every edge one, so these were added
                raise AlteredError
            named = {
                end: pd.Categorical.from_codes(tables.edges[end], tables.nodes.index)
                for end in ("source", "target")
            }
            self._weight = edge_columns(tables.edges[["weight"]].assign(**named))[2]
            self._edges_of = tables.edges.groupby(
                "interaction", dropna=False, observed=True
            ).indices
        # Each row's place among the nodes of its kind, learnt as the layers are restored.
        self._places = np.full(len(tables.nodes), -1)
        self._added = self._added_columns()
        self._edge_cells = user_edge_columns(tables.edges)

    def graph(self) -> GraphParts:
        kinds = {about["kind"]: self._multiplex(about) for about in self._structure["kinds"]}
        links = {
            tuple(about["kinds"]): self._link(about, kinds) for about in self._structure["links"]
        }
        if self._edges_of.keys() - {COUPLING}:
            raise AlteredError
        if None not in kinds:
            return GraphParts("Heterogeneous", kinds, links)
        return GraphParts("Layer" if self._structure["class"] == "Layer" else "Multiplex", kinds)

    def _added_columns(self) -> pd.DataFrame:
        """The attributes that another program has added since the export."""
        owners = [part for kind in self._structure["kinds"] for part in (kind, *kind["layers"])]
        known = {about["column"] for owner in owners for about in owner["attributes"]}
        known |= {"name", "kind", "layer"}
        return user_columns(self._nodes.loc[:, ~self._nodes.columns.isin(known)])

    def _multiplex(self, about: dict[str, Any]) -> MultiplexParts:
        layers = {layer["name"]: self._layer(layer) for layer in about["layers"]}
        nodes = MultiplexParts(layers).nodes
        for layer in about["layers"]:
            self._places[self._rows(layer)] = nodes.get_indexer(layers[layer["name"]].nodes)
        rows = self._rows(about)
        attributes = self._attributes(about, rows, nodes)
        copies = np.concatenate([self._rows(layer) for layer in about["layers"]])
        of_copies = differs_by_copy(self._added.iloc[copies], self._places[copies])
        for name, column in self._added.items():
            if name not in of_copies:
                attributes[name] = column.array[rows]
        for layer in about["layers"] if of_copies else ():
            own = layers[layer["name"]]
            added = self._added[of_copies].iloc[self._rows(layer)].set_axis(own.nodes)
            layers[layer["name"]] = replace(
                own, attributes=pd.concat([own.attributes, added], axis=1)
            )
        rule, options = about["coupling"]
        return MultiplexParts(layers, attributes, (rule, options))

    def _rows(self, about: dict[str, Any]) -> np.ndarray:
        return exact.from_runs(about["rows"], len(self._nodes))

    def _layer(self, about: dict[str, Any]) -> LayerParts:
        rows = self._rows(about)
        nodes = exact.index_of(self._column(about["nodes"], rows))
        require_unique(nodes, "node names")
        position = np.full(len(self._nodes), -1)
        position[rows] = np.arange(len(rows))
        source, target, weight, cells = self._take_edges(about)
        source, target = position[source], position[target]
        if (source < 0).any() or (target < 0).any():
            raise AlteredError
        layer = numbered_layer(source, target, weight, cells, nodes, about["directed"])
        return replace(
            layer,
            edge_attributes=_revived(about, layer.edge_attributes, layer.adjacency, layer.directed),
            attributes=self._attributes(about, rows, nodes),
            info=dict(about["info"]),
            record=exact.revive_table(about["record"]),
        )

    def _link(self, about: dict[str, Any], kinds: dict[Any, MultiplexParts]) -> Link:
        source, target, weight, cells = self._take_edges(about)
        (first, second), kind = about["kinds"], self._nodes["kind"].to_numpy()
        # An undirected link may be written from either end.
        is_forth = kind[source] == str(first)
        source, target = np.where(is_forth, source, target), np.where(is_forth, target, source)
        if (kind[source] != str(first)).any() or (kind[target] != str(second)).any():
            raise AlteredError
        shape = len(kinds[first].nodes), len(kinds[second].nodes)
        ends = self._places[source], self._places[target]
        link = numbered_link(*ends, weight, cells, shape, about["directed"])
        return replace(link, attributes=_revived(about, link.attributes, link.matrix, True))

    def _take_edges(
        self, about: dict[str, Any]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, pd.DataFrame]:
        edges = self._edges_of.pop(about["interaction"], slice(0))
        cells = self._edge_cells.iloc[edges].dropna(axis=1, how="all")
        return self._source[edges], self._target[edges], self._weight[edges], cells

    def _attributes(self, about: dict[str, Any], rows: np.ndarray, nodes: pd.Index) -> pd.DataFrame:
        columns = [self._column(column, rows) for column in about["attributes"]]
        table = pd.DataFrame({column.name: column for column in columns}, range(len(rows)))
        return table.set_axis(nodes)

    def _column(self, about: dict[str, Any], rows: np.ndarray) -> pd.Series:
        # Formats that store cell by cell have no trace of a column that is all gaps.
        cells = self._nodes.reindex(columns=[about["column"]]).iloc[rows, 0]
        return exact.revive(about, cells)


def _revived(
    about: dict[str, Any], cells: pd.DataFrame | None, matrix: sparse.csr_array, directed: bool
) -> pd.DataFrame | None:
    """The edge attributes under their own names and types, and then any that were added."""
    if "edge_attributes" not in about:
        return cells
    source, target, _ = edge_ends(matrix, directed)
    added = {} if cells is None else dict(cells)
    columns = {}
    for described in about["edge_attributes"]:
        if about["edges"] != edge_checksum(source, target):
            # Values that the structure holds go by the places of the edges as they were.
            described = {key: value for key, value in described.items() if key != "values"}
        gaps = pd.Series(np.nan, range(len(source)))
        column = exact.revive(described, added.pop(described["column"], gaps))
        columns[column.name] = column
    return pd.DataFrame(columns | added)
