"""A graph's parts as a node table, an edge table, and the structure that restores it."""

from collections import Counter
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from multiplexwalk.checks import require_choice
from multiplexwalk.convert.edge_attributes import edge_checksum, edge_ends
from multiplexwalk.convert.parts import GraphParts, LayerParts, Link, MultiplexParts, presence_in
from multiplexwalk.formats import exact
from multiplexwalk.formats.columns import EDGE_RESERVED, NODE_RESERVED, Columns
from multiplexwalk.formats.graph_tables import COUPLING, GraphTables, distinct
from multiplexwalk.omics.record import Record
from multiplexwalk.runtime.progress import working

# Raise this when a change to the structure would make an older release misread a file.
FORMAT_VERSION = 1


@working("Listing the edges")
def tabulate(graph: GraphParts, view: str = "auto", name: str = "network") -> GraphTables:
    """The tables, with a row for each node ("merged") or for each of its layer "copies"."""
    require_choice("view", view, ("auto", "copies", "merged"))
    if view == "auto" and graph.graph_class == "Multiplex":
        # A ranking is about the genes, not about their copies.
        is_ranking = "score" in _attributes(graph.kinds[None])
        view = "copies" if len(graph.layers) > 1 and not is_ranking else "merged"
    return _Tabulator(graph, view == "copies" and graph.graph_class != "Layer").tables(name)


def _attributes(owner: LayerParts | MultiplexParts) -> pd.DataFrame:
    return pd.DataFrame() if owner.attributes is None else owner.attributes


def _joined(arrays: tuple[np.ndarray, ...]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


class _Block(NamedTuple):
    """Edges of one interaction, between rows of the node table."""

    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    directed: bool
    interaction: str


class _EdgeAttributes(NamedTuple):
    """A layer's or a link's table, the rows of its edges in each copy, and its description."""

    table: pd.DataFrame
    copies: np.ndarray
    about: dict[str, Any]


class _Part:
    """One kind's multiplex, and where its nodes stand in the node table."""

    def __init__(self, multiplex: MultiplexParts, first_row: int, as_copies: bool) -> None:
        self.multiplex = multiplex
        presence = presence_in(multiplex.nodes, [own.nodes for own in multiplex.layers.values()])
        slots = presence if as_copies else presence.any(axis=0, keepdims=True)
        numbers = first_row + slots.cumsum().reshape(slots.shape) - 1
        # For each copy, and for each layer: the row of each of the multiplex's nodes, or -1.
        self.copies = np.where(slots, numbers, -1).astype(np.int32)
        self.rows = dict(zip(multiplex.layers, np.where(presence, self.copies, -1), strict=True))
        # For each row: which copy, and of which node.
        self.copy, self.node = np.nonzero(slots)


class _Tabulator:
    """Walks a graph once, gathering rows, edges and the structure side by side."""

    def __init__(self, graph: GraphParts, as_copies: bool) -> None:
        self._graph, self._as_copies = graph, as_copies
        self._has_kinds = graph.graph_class == "Heterogeneous"
        self._parts: dict[Any, _Part] = {}
        n_rows = 0
        for kind, multiplex in graph.kinds.items():
            self._parts[kind] = _Part(multiplex, n_rows, as_copies)
            n_rows += len(self._parts[kind].node)
        self._columns = Columns(n_rows, NODE_RESERVED)
        self._links = graph.links
        self._layer_labels, self._link_labels = self._name_interactions()
        self._blocks: list[_Block] = []
        self._n_edges = 0
        self._edge_attributes: list[_EdgeAttributes] = []
        self._pruned_to: set[int] = set()

    def tables(self, name: str) -> GraphTables:
        ids, names, entities = self._identify_rows()
        structure = {
            "version": FORMAT_VERSION,
            "class": self._graph.graph_class,
            "kinds": [self._add_part(kind, part) for kind, part in self._parts.items()],
            "links": [self._add_link(kinds, link) for kinds, link in self._links.items()],
        }
        counts = " or ".join(map(str, sorted(self._pruned_to)))
        tables = GraphTables(
            self._columns.table().set_axis(ids),
            self._edge_table(),
            directed=any(block.directed for block in self._blocks),
            name=name,
            description=counts and f"Only each node's {counts} strongest edges are kept.",
            entities=entities if self._as_copies else None,
            names=names,
        )
        return replace(tables, structure=structure | {"fingerprint": tables.fingerprint()})

    def _name_interactions(self) -> tuple[dict[Any, str], dict[Any, str]]:
        """A label of its own for each (kind, layer), and for each link."""
        layers = [(kind, name) for kind, part in self._parts.items() for name in part.rows]
        uses = Counter(name for _, name in layers)
        wanted = [COUPLING] if self._as_copies else []
        first = len(wanted)
        wanted += [f"{kind}:{name}" if uses[name] > 1 else str(name) for kind, name in layers]
        labels = distinct(wanted + [f"{a}-{b}" for a, b in self._links])[first:]
        return (
            dict(zip(layers, labels, strict=False)),
            dict(zip(self._links, labels[len(layers) :], strict=True)),
        )

    def _identify_rows(self) -> tuple[pd.Index, np.ndarray, np.ndarray]:
        """Add the columns that say what each row is; return the ids, names and entities."""
        names, entities, kinds, layers = [], [], [], []
        n_entities = 0
        for kind, part in self._parts.items():
            labels = [self._layer_labels[kind, name] for name in part.rows]
            names.append(part.multiplex.nodes.to_numpy(object)[part.node])
            entities.append(n_entities + part.node)
            kinds.append(np.full(len(part.node), str(kind), dtype=object))
            layers.append(np.array(labels, dtype=object)[part.copy])
            n_entities += len(part.multiplex.nodes)
        name, entity, kind, layer = map(np.concatenate, (names, entities, kinds, layers))
        ids = np.array([str(value) for value in name], dtype=object)
        self._columns.add_structural("name", ids)
        if self._has_kinds:
            self._columns.add_structural("kind", kind)
            if len(set(ids)) < n_entities:
                ids = kind + ":" + ids
        if self._as_copies:
            self._columns.add_structural("layer", layer)
            ids = ids + "@" + layer
        index = pd.Index(ids)
        return index if index.is_unique else pd.Index(distinct(ids)), name, entity

    def _add_part(self, kind: str | None, part: _Part) -> dict[str, Any]:
        multiplex = part.multiplex
        about = {
            "kind": kind,
            "rows": exact.to_runs(part.copies.max(axis=0)),
            "attributes": self._add_attributes(multiplex, part.copies, str(kind)),
            "coupling": multiplex.coupling,
            "layers": [self._add_layer(kind, part, name) for name in part.rows],
        }
        if self._as_copies:
            self._add_coupling(part)
        return about

    def _add_attributes(
        self, owner: LayerParts | MultiplexParts, copies: np.ndarray, label: str
    ) -> list[Any]:
        return [
            self._columns.add(column, copies, label) for _, column in _attributes(owner).items()
        ]

    def _add_layer(self, kind: str | None, part: _Part, name: str) -> dict[str, Any]:
        layer, label = part.multiplex.layers[name], self._layer_labels[kind, name]
        rows = part.rows[name][part.multiplex.nodes.get_indexer(layer.nodes)]
        ends = edge_ends(layer.adjacency, layer.directed)
        placed = self._add_edges(ends, rows, rows, layer.directed, label)
        if "pruned_to" in layer.info:
            self._pruned_to.add(layer.info["pruned_to"])
        about = {
            "name": name,
            "interaction": label,
            "directed": layer.directed,
            "rows": exact.to_runs(rows),
            "nodes": self._columns.describe_names(layer.nodes, rows),
            "attributes": self._add_attributes(layer, rows[None], label),
            "info": dict(layer.info),
            "record": exact.describe_table(
                Record().to_frame() if layer.record is None else layer.record
            ),
        }
        return self._with_edge_attributes(about, layer.edge_attributes, [placed], ends)

    def _with_edge_attributes(
        self,
        about: dict[str, Any],
        table: pd.DataFrame | None,
        placed: list[np.ndarray],
        ends: tuple[np.ndarray, ...],
    ) -> dict[str, Any]:
        if table is not None:
            about["edges"] = edge_checksum(*ends[:2])
            self._edge_attributes.append(_EdgeAttributes(table, np.array(placed), about))
        return about

    def _add_coupling(self, part: _Part) -> None:
        for a, b, forth, back in part.multiplex.coupling_blocks():
            directed = (forth != back.T).nnz > 0
            self._add_edges(edge_ends(forth, True), part.rows[a], part.rows[b], directed, COUPLING)
            if directed:
                self._add_edges(
                    edge_ends(back, True), part.rows[b], part.rows[a], directed, COUPLING
                )

    def _add_link(self, kinds: tuple[str, str], link: Link) -> dict[str, Any]:
        label, ends = self._link_labels[kinds], edge_ends(link.matrix, True)
        placed = [
            self._add_edges(ends, sources, targets, link.directed, label)
            for sources, targets in product(*(self._parts[kind].copies for kind in kinds))
        ]
        about = {"kinds": list(kinds), "interaction": label, "directed": link.directed}
        return self._with_edge_attributes(about, link.attributes, placed, ends)

    def _add_edges(
        self,
        ends: tuple[np.ndarray, ...],
        sources: np.ndarray,
        targets: np.ndarray,
        directed: bool,
        interaction: str,
    ) -> np.ndarray:
        """Add the edges of a matrix whose rows and columns stand at `sources` and `targets`.

        Returns the row of each in the edge table, or -1 if one of its ends has none.
        """
        source, target, weight = sources[ends[0]], targets[ends[1]], ends[2]
        is_kept = (source >= 0) & (target >= 0)
        first = self._n_edges
        self._n_edges += int(is_kept.sum())
        kept = slice(None) if is_kept.all() else is_kept
        self._blocks.append(_Block(source[kept], target[kept], weight[kept], directed, interaction))
        return np.where(is_kept, first + is_kept.cumsum() - 1, -1)

    def _edge_table(self) -> pd.DataFrame:
        sources, targets, weights, directions, interactions = zip(*self._blocks, strict=True)
        sizes = list(map(len, weights))
        layers = list(self._layer_labels.values())
        labels = list(dict.fromkeys([*layers, *interactions]))
        interaction = pd.Categorical(interactions, labels).repeat(sizes)
        columns = {
            "source": _joined(sources),
            "target": _joined(targets),
            "weight": _joined(weights),
            "interaction": interaction,
        }
        if self._graph.graph_class != "Layer":
            columns["layer"] = interaction.set_categories(layers)
        if len(set(directions)) > 1:
            columns["directed"] = np.repeat(directions, sizes)
        attributes = Columns(sum(sizes), EDGE_RESERVED)
        for table, copies, about in self._edge_attributes:
            about["edge_attributes"] = [
                attributes.add(column, copies, about["interaction"]) for _, column in table.items()
            ]
        return pd.DataFrame(columns | dict(attributes.table()), copy=False)
