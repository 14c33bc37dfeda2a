"""From another program's tables to layers: finding the names, the weights and the layers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, quoted, require_choice
from multiplexwalk.convert.adjacency import edge_columns, numbered_layer
from multiplexwalk.convert.parts import GraphParts, LayerParts, MultiplexParts
from multiplexwalk.errors import InputError, about
from multiplexwalk.formats.columns import EDGE_RESERVED, NODE_RESERVED
from multiplexwalk.formats.graph_tables import GraphTables
from multiplexwalk.runtime.remarks import warn

# An edge attribute with more values than this describes the edges; it does not name layers.
_MAX_LAYERS = 50
_UNNAMED = "other"
# What Desktop makes of its own columns, and of those that it was given, in a .cyjs file.
_RESPELT = (
    "shared_name",
    "shared_interaction",
    "id_original",
    "source_original",
    "target_original",
)

# The name of an edge attribute, None to look for the usual name, or False for no attribute.
Attribute = str | bool | None


def user_columns(nodes: pd.DataFrame) -> pd.DataFrame:
    """The attributes without Cytoscape's bookkeeping."""
    bookkeeping = {*NODE_RESERVED, *_RESPELT} - {"parent"}
    return nodes.loc[:, ~nodes.columns.isin(bookkeeping)]


def user_edge_columns(edges: pd.DataFrame) -> pd.DataFrame:
    """The same for edges, which Cytoscape names after their ends and their interaction."""
    bookkeeping = {*EDGE_RESERVED, *_RESPELT} - (set() if "interaction" in edges else {"name"})
    return edges.loc[:, ~edges.columns.isin(bookkeeping)]


def differs_by_copy(columns: pd.DataFrame, entities: np.ndarray) -> list[str]:
    """The columns in which the copies of some node differ."""
    if not columns.shape[1]:
        return []
    n_values = columns.astype(str).groupby(entities).nunique(dropna=False).max()
    return n_values.index[n_values > 1].tolist()


def interpret(
    tables: GraphTables,
    wanted: str | None = None,
    *,
    weight: Attribute = None,
    layer: Attribute = None,
    directed: bool | None = None,
    keep_ids: bool = False,
) -> GraphParts:
    """The class named by `wanted`, or else a Multiplex if the edges name several layers.

    `keep_ids` names the nodes by their ids even where they have a `name` attribute.
    """
    if not len(tables.nodes):
        raise InputError("the network has no nodes.")
    nodes, edges, presence = _entities(tables, keep_ids)
    column = _layer_column(edges, False if wanted == "Layer" else layer, wanted == "Multiplex")
    if wanted is None and layer is None and len(presence) > 1:
        column = "layer"
    edges = edge_frame(edges, nodes.index, weight, column, tables.directed, directed)
    if column is None:
        return GraphParts.of_layer(_layer(edges, nodes.index, np.arange(len(nodes)), nodes))
    groups = dict(list(edges.groupby("layer", sort=False)))
    is_linked = np.bincount(np.r_[edges["source"], edges["target"]], minlength=len(nodes)) > 0
    layers: dict[Any, LayerParts] = {}
    for name in dict.fromkeys([*presence, *groups]):
        group = groups.get(name, edges[:0])
        # A node without any edge or stated layer belongs to them all.
        stated = presence.get(name, pd.DataFrame(index=np.flatnonzero(~is_linked)))
        members = np.unique(np.r_[group["source"], group["target"], stated.index])
        own = stated.set_axis(nodes.index[stated.index]).dropna(axis=1, how="all")
        layers[name] = _layer(group, nodes.index, members, own if own.shape[1] else None)
    if not layers:
        layers[_UNNAMED] = _layer(edges, nodes.index, np.arange(len(nodes)))
    return GraphParts("Multiplex", {None: MultiplexParts(layers, nodes)})


def _entities(
    tables: GraphTables, keep_ids: bool
) -> tuple[pd.DataFrame, pd.DataFrame, dict[Any, pd.DataFrame]]:
    """Attributes by node name, the edges between those, and each layer's stated members.

    The members are the index of a table of those attributes that differ between copies.
    """
    nodes, edges = tables.nodes, tables.edges
    if _are_copies(nodes):
        source, target = tables.ends()
        entity, names = pd.factorize(nodes["name"])
        if keep_ids and all(isinstance(key, tuple) for key in nodes.index):
            # In networkx a copy is (layer, name), and that name has kept its type.
            entity, names = pd.factorize(pd.Series([key[-1] for key in nodes.index]))
        layers = nodes["layer"].to_numpy()
        edges = edges.assign(source=entity[source], target=entity[target], layer=layers[source])
        attributes = user_columns(nodes.drop(columns=["name", "layer"])).set_axis(entity)
        of_copies = differs_by_copy(attributes, entity)
        presence = {name: attributes.loc[layers == name, of_copies] for name in pd.unique(layers)}
        firsts = attributes[~attributes.index.duplicated()].drop(columns=of_copies)
        return firsts.set_axis(names), edges[layers[source] == layers[target]], presence
    for column in () if keep_ids else ("name", "shared name", "label"):
        if column in nodes and nodes[column].notna().all() and nodes[column].is_unique:
            nodes = nodes.set_index(column).rename_axis(None)
            break
    else:
        if not keep_ids and "name" in nodes:
            warn("Some node names are missing or repeated, so the nodes go by their ids.")
    if "name" in nodes and nodes["name"].tolist() == [str(key) for key in nodes.index]:
        nodes = nodes.drop(columns="name")
    return user_columns(nodes), edges, {}


def _are_copies(nodes: pd.DataFrame) -> bool:
    if not {"name", "layer"} <= set(nodes) or nodes[["name", "layer"]].isna().any(axis=None):
        return False
    is_one_kind = "kind" not in nodes or nodes["kind"].nunique() < 2
    return (
        is_one_kind
        and not nodes["name"].is_unique
        and not nodes.duplicated(["name", "layer"]).any()
    )


def _edge_attribute(edges: pd.DataFrame, option: str, given: Attribute, *usual: str) -> list[str]:
    """The columns that may hold the weight or the layer, the most likely first."""
    attributes = [name for name in edges if name not in ("source", "target")]
    if given is None:
        return [name for wanted in usual for name in attributes if str(name).casefold() == wanted]
    if given is False or not len(edges):
        return []
    if not attributes:
        raise InputError(f"{option} is {quoted(given)}, but the edges have no attributes.")
    require_choice(option, given, attributes)
    return [str(given)]


def _layer_column(edges: pd.DataFrame, layer: Attribute, is_required: bool) -> str | None:
    columns = _edge_attribute(edges, "layer", layer, "layer", "interaction")
    if is_required and not columns:
        raise InputError(
            "no edge attribute is called layer or interaction. Name the one that holds the layers "
            "with layer=, or convert to a Layer."
        )
    for column in columns:
        n_layers = edges[column].nunique(dropna=False)
        if layer or is_required or 1 < n_layers <= _MAX_LAYERS:
            return column
        if n_layers > _MAX_LAYERS:
            warn(
                f"The edges have {n_layers:,} kinds of {column} "
                f"and were read as one layer. Pass layer={column!r} for a layer of each."
            )
    return None


def edge_frame(
    edges: pd.DataFrame,
    names: pd.Index,
    weight: Attribute,
    layer: str | None,
    default_direction: bool,
    direction: bool | None,
) -> pd.DataFrame:
    """Source, target, weight, directed and layer, checked and without gaps, and the attributes."""
    frame = edges[["source", "target"]].assign(weight=1.0, directed=default_direction)
    weights = _edge_attribute(edges, "weight", weight, "weight")[:1]
    for column in weights:
        is_given = edges[column].notna().to_numpy()
        named = {end: names[edges[end][is_given]] for end in ("source", "target")}
        given = pd.DataFrame({**named, "weight": edges[column].array[is_given]})
        with about(f"the edge attribute {column!r} (weight=False ignores it)"):
            frame.loc[is_given, "weight"] = edge_columns(given)[2]
        if is_given.any() and not is_given.all():
            warn(
                f"{counted(int((~is_given).sum()), 'edge')} had no {column}, and got the weight 1."
            )
    if direction is not None:
        frame["directed"] = direction
    elif "directed" in edges and pd.api.types.is_bool_dtype(edges["directed"]):
        frame["directed"] = edges["directed"].to_numpy(bool, na_value=default_direction)
    if layer is not None:
        frame["layer"] = edges[layer].astype(str).where(edges[layer].notna(), _UNNAMED)
    attributes = user_edge_columns(edges).drop(columns=[*weights, layer], errors="ignore")
    if tells_more_than_layers(edges, frame.get("layer")):
        attributes["interaction"] = edges["interaction"]
    return pd.concat([frame, attributes], axis=1)


def tells_more_than_layers(edges: pd.DataFrame, layers: pd.Series | None) -> bool:
    """Whether the edges' `interaction` is an attribute: it may just repeat their layer."""
    if "interaction" not in edges:
        return False
    interaction = edges["interaction"]
    n_kinds = (
        interaction.nunique() if layers is None else interaction.groupby(layers).nunique().max()
    )
    return bool(n_kinds > 1)


def further_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The attributes in some rows of an `edge_frame`."""
    known = ["source", "target", "weight", "directed", "layer"]
    return frame.drop(columns=known, errors="ignore").dropna(axis=1, how="all")


def _layer(
    edges: pd.DataFrame,
    names: pd.Index,
    members: np.ndarray,
    attributes: pd.DataFrame | None = None,
) -> LayerParts:
    source, target = (np.searchsorted(members, edges[end]) for end in ("source", "target"))
    weight, is_arc = edges["weight"].to_numpy(), edges["directed"].to_numpy(bool)
    known = further_columns(edges)
    layer = numbered_layer(source, target, weight, known, names[members], is_arc.any(), ~is_arc)
    return replace(layer, directed=bool(layer.directed), attributes=attributes)
