"""Graphs that Cytoscape has saved again, and whose columns must say what they were."""

from dataclasses import replace

import numpy as np
import pandas as pd

from multiplexwalk.convert.adjacency import numbered_link
from multiplexwalk.convert.foreign import Attribute, edge_frame, further_columns, interpret
from multiplexwalk.convert.parts import GraphParts, KindPair, Link, MultiplexParts
from multiplexwalk.errors import InputError
from multiplexwalk.formats.graph_tables import COUPLING, GraphTables
from multiplexwalk.runtime.remarks import warn


def with_true_directions(tables: GraphTables) -> GraphTables:
    """Desktop calls all of its GraphML directed, and says nothing of direction in a .cyjs file."""
    edges = tables.edges
    if "SUID" not in tables.nodes or not len(edges):
        return tables
    interactions = edges.get("interaction", pd.Series("", edges.index)).fillna("")
    if "directed" in edges and pd.api.types.is_bool_dtype(edges["directed"]):
        # An edge that was drawn in Desktop has no value, and goes with the others of its layer.
        usual = edges["directed"].fillna(False).groupby(interactions).transform("any")
        directions = edges["directed"].astype("boolean").fillna(usual).astype(bool)
        return replace(tables, edges=edges.assign(directed=directions), directed=directions.any())
    if tables.was_ours:
        # Without that column, an undirected edge was written from the earlier node to the later.
        steps = np.sign(edges["target"] - edges["source"]).groupby(interactions)
        return replace(tables, directed=bool((steps.max() - steps.min() > 1).any()))
    if tables.directed:
        warn(
            "Cytoscape Desktop saves every network as directed, so the edges were read as "
            "undirected. If they have a direction, pass directed=True (--directed)."
        )
    return replace(tables, directed=False)


def has_kinds(tables: GraphTables) -> bool:
    """Whether the tables are those of a heterogeneous network.

    Another graph may have an attribute `kind` too, but does not name its edges after the kinds.
    """
    nodes = tables.nodes
    if not {"name", "kind"} <= set(nodes) or "interaction" not in tables.edges:
        return False
    if nodes[["name", "kind"]].isna().any(axis=None):
        return False
    if tables.structure:
        return tables.structure.get("class") == "Heterogeneous"
    return tables.was_ours and any(_links_by_pair(tables)[1])


def heterogeneous(tables: GraphTables, weight: Attribute, directed: bool | None) -> GraphParts:
    """Each kind's nodes and edges as a multiplex, and the edges between kinds as links."""
    kind = tables.nodes["kind"].astype(str).to_numpy()
    kinds, places = {}, np.full(len(kind), -1)
    for name in pd.unique(kind):
        is_own = kind == name
        kinds[name] = _multiplex(tables, name, is_own, weight, directed)
        places[is_own] = kinds[name].nodes.get_indexer(tables.nodes["name"][is_own])
    if (places < 0).any():
        raise InputError("two nodes of one kind have the same name. Rename one of them.")
    links: dict[KindPair, Link] = {}
    for (first, second), rows in _links_by_pair(tables)[0].items():
        own = tables.edges.iloc[rows]
        edges = edge_frame(own, tables.nodes.index, weight, None, tables.directed, directed)
        source, target = edges["source"].to_numpy(), edges["target"].to_numpy()
        source, target = np.where(kind[source] == first, [source, target], [target, source])
        links[first, second] = numbered_link(
            places[source],
            places[target],
            edges["weight"].to_numpy(),
            further_columns(edges),
            (len(kinds[first].nodes), len(kinds[second].nodes)),
            bool(edges["directed"].any()),
        )
    return GraphParts("Heterogeneous", kinds, links)


def _links_by_pair(tables: GraphTables) -> tuple[dict[KindPair, list[int]], list[bool]]:
    """The rows of the edges between each two kinds, and whether they are named after those."""
    first, second = (tables.nodes["kind"].astype(str).to_numpy()[end] for end in tables.ends())
    labels = tables.edges["interaction"].fillna("").to_numpy()
    groups = pd.DataFrame(index=first).groupby([first, second, labels], sort=False).indices
    across = {key: rows for key, rows in groups.items() if key[0] != key[1]}
    named = {pair for a, b, label in across for pair in ((a, b), (b, a)) if label == "-".join(pair)}
    links: dict[KindPair, list[int]] = {}
    for (a, b, label), rows in across.items():
        is_turned = label == f"{b}-{a}" or ((a, b) not in named and (b, a) in {*named, *links})
        links.setdefault((b, a) if is_turned else (a, b), []).extend(rows)
    return links, [pair in named for pair in links]


def _multiplex(
    tables: GraphTables, kind: str, is_own: np.ndarray, weight: Attribute, directed: bool | None
) -> MultiplexParts:
    source, target = tables.ends()
    rows, nodes = is_own.cumsum() - 1, tables.nodes[is_own].drop(columns="kind")
    edges = tables.edges.assign(source=rows[source], target=rows[target])
    edges = edges[is_own[source] & is_own[target]]
    if "layer" in nodes and nodes["name"].is_unique:  # the copies of a kind with one layer
        nodes, edges = nodes.drop(columns="layer"), edges[edges["interaction"] != COUPLING]
    edges = edges.assign(layer=edges["interaction"].fillna(kind))
    own = replace(tables, nodes=nodes.dropna(axis=1, how="all"), edges=edges)
    parts = interpret(own, "Multiplex", weight=weight, directed=directed).kinds[None]
    # Layers of one name in several kinds are written as kind:name.
    names = [name.removeprefix(f"{kind}:") if len(edges) else kind for name in parts.layers]
    return MultiplexParts(dict(zip(names, parts.layers.values(), strict=True)), parts.attributes)
