"""What editing does to the parts of a graph: renaming nodes, and keeping or choosing edges."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import preview, quoted, require_amount, require_type, require_unique
from multiplexwalk.convert.adjacency import canonical, numbered_layer, numbered_link
from multiplexwalk.convert.edge_attributes import (
    SEPARATOR,
    by_edge,
    edge_ends,
    merge_rows,
    of_edges,
    stacked,
)
from multiplexwalk.convert.parts import GraphParts, LayerParts, Link, MultiplexParts
from multiplexwalk.errors import InputError
from multiplexwalk.names import as_list, require_known

# New names by old name, or a function from one to the other.
Renaming: TypeAlias = Mapping[Hashable, Hashable] | pd.Series | Callable[[Hashable], Hashable]
# A condition on the rows of an edge table.
Condition: TypeAlias = (
    str | Mapping[str, object] | Callable[[pd.DataFrame], pd.Series] | pd.Series | np.ndarray
)


def with_fewer_edges(
    layer: LayerParts, adjacency: sparse.csr_array, nodes: pd.Index | None = None
) -> LayerParts:
    """The layer with some of its edges, among some of its `nodes`, and their attributes."""
    nodes, known = layer.nodes if nodes is None else nodes, layer.edge_attributes
    if known is not None:
        adjacency, before = canonical(adjacency), layer.nodes.get_indexer(nodes)
        source, target, _ = edge_ends(adjacency, layer.directed)
        known = of_edges(known, layer.adjacency, layer.directed, before[source], before[target])
    return replace(layer, adjacency=adjacency, nodes=nodes, edge_attributes=known)


def aggregated_attributes(
    multiplex: MultiplexParts, total: sparse.csr_array, directed: bool
) -> pd.DataFrame | None:
    """The layers' edge attributes for `total`, which has the edges of them all."""
    if all(layer.edge_attributes is None for layer in multiplex.layers.values()):
        return None
    edges, tables = [], []
    for layer in multiplex.layers.values():
        source, target, weights = edge_ends(layer.adjacency, directed)
        known = of_edges(layer.edge_attributes, layer.adjacency, layer.directed, source, target)
        tables.append(pd.DataFrame(index=source) if known is None else known)
        places = multiplex.nodes.get_indexer(layer.nodes)
        edges.append((places[source], places[target], weights))
    source, target, weights = map(np.concatenate, zip(*edges, strict=True))
    return by_edge(total, directed, source, target, weights, stacked(tables))


def relabelled(graph: GraphParts, renaming: Renaming) -> GraphParts:
    """Nodes that get the same name become one."""
    names = {kind: _new_names(own.nodes, renaming, kind) for kind, own in graph.kinds.items()}
    if not callable(renaming) and len(renaming) and not any(new.count() for new in names.values()):
        nodes = next(iter(graph.kinds.values())).nodes
        raise InputError(
            f"the mapping ({preview(renaming.keys(), 3)}) renames none of the nodes "
            f"({preview(nodes, 3)}). Its keys must be their present names."
        )
    names = {kind: new.fillna(new.index.to_series()) for kind, new in names.items()}
    kinds = {kind: _renamed_multiplex(own, names[kind]) for kind, own in graph.kinds.items()}
    places = {kind: own.nodes.get_indexer(_index(names[kind])) for kind, own in kinds.items()}
    links = {}
    for (first, second), link in graph.links.items():
        rows, columns, weights = edge_ends(link.matrix, True)
        ends = places[first][rows], places[second][columns]
        shape = len(kinds[first].nodes), len(kinds[second].nodes)
        links[first, second] = numbered_link(*ends, weights, link.attributes, shape, link.directed)
    return GraphParts(graph.graph_class, kinds, links)


def _new_names(nodes: pd.Index, renaming: Renaming, kind: str | None) -> pd.Series:
    """By old name, and missing where the node is not renamed."""
    if callable(renaming):
        return pd.Series([renaming(node) for node in nodes.tolist()], nodes, dtype=object)
    require_type(renaming, Mapping | pd.Series, "a mapping of old names to new, or a function")
    if isinstance(renaming, pd.Series):
        require_unique(renaming.index, "the old names")
    given = dict(renaming.items())
    new = [given.get((kind, node), given.get(node)) for node in nodes.tolist()]
    return pd.Series(new, nodes, dtype=object)


def _index(names: pd.Series) -> pd.Index:
    return pd.Index(names.tolist(), name=names.index.name, tupleize_cols=False)


def _renamed_multiplex(multiplex: MultiplexParts, names: pd.Series) -> MultiplexParts:
    layers = {
        name: _renamed_layer(layer, names.iloc[multiplex.nodes.get_indexer(layer.nodes)])
        for name, layer in multiplex.layers.items()
    }
    return MultiplexParts(layers, renamed_rows(multiplex.attributes, names), multiplex.coupling)


def _renamed_layer(layer: LayerParts, names: pd.Series) -> LayerParts:
    codes, nodes = _index(names).factorize()
    source, target, weights = edge_ends(layer.adjacency, layer.directed)
    # An edge between two nodes that become one is no loop. A weight of 0 leaves it out.
    weights = weights * ((codes[source] != codes[target]) | (source == target))
    nodes, known = nodes.rename(layer.nodes.name), layer.edge_attributes
    merged = numbered_layer(codes[source], codes[target], weights, known, nodes, layer.directed)
    attributes = renamed_rows(layer.attributes, names)
    return replace(merged, attributes=attributes, info=layer.info, record=layer.record)


def renamed_rows(attributes: pd.DataFrame | None, names: pd.Series) -> pd.DataFrame | None:
    if attributes is None:
        return None
    codes, nodes = _index(names).factorize()
    has_the_name = (names.to_numpy() == names.index.to_numpy(object)).astype(float)
    return merge_rows(attributes, codes, has_the_name, "node").set_axis(nodes)


def chosen_edges(
    edges: pd.DataFrame, where: Condition | None, min_weight: float | None, max_weight: float | None
) -> np.ndarray:
    """Which rows of an edge table meet every condition."""
    if where is None and min_weight is None and max_weight is None:
        raise InputError("there is nothing to filter by. Give where, min_weight or max_weight.")
    is_kept = np.ones(len(edges), dtype=bool)
    for name, limit, meets in (
        ("min_weight", min_weight, np.greater_equal),
        ("max_weight", max_weight, np.less_equal),
    ):
        if limit is not None:
            require_amount(name, limit)
            is_kept &= meets(edges["weight"].to_numpy(), limit)
    return is_kept if where is None else is_kept & _meets(edges, where)


def _meets(edges: pd.DataFrame, where: Condition) -> np.ndarray:
    if isinstance(where, Mapping):
        require_known("where", where, edges.columns.tolist(), "columns")
        matches = [_has_value(edges[name], as_list(wanted)) for name, wanted in where.items()]
        return np.logical_and.reduce(matches)
    if isinstance(where, str):
        try:
            where = edges.eval(where, engine="python", local_dict={}, global_dict={})
        except (NameError, SyntaxError, TypeError, ValueError) as error:
            raise InputError(
                f"cannot evaluate {quoted(where)} ({error}). The edges have the columns "
                f"{preview(edges, 20)}. Write a condition such as 'weight > 0.5'."
            ) from None
    answers = pd.Series(where(edges) if callable(where) else where)
    if not (answers.index.equals(edges.index) and pd.api.types.is_bool_dtype(answers)):
        raise InputError(
            f"where must give True or False for each of the {len(edges):,} rows of edge_table(); "
            f"found {preview(answers, 3)}. For a least weight, pass min_weight."
        )
    return answers.to_numpy(bool, na_value=False)


def _has_value(column: pd.Series, wanted: list[object]) -> np.ndarray:
    """The joined texts of a repeated edge count one by one."""
    codes, values = pd.factorize(column)
    is_wanted = [
        value in wanted or (isinstance(value, str) and bool({*value.split(SEPARATOR)} & {*wanted}))
        for value in values.tolist()
    ]
    return np.array([*is_wanted, False])[codes]


def keeping(graph: GraphParts, is_kept: np.ndarray) -> GraphParts:
    """The graph with the rows of its edge table at which `is_kept` is true."""
    sizes = [layer.n_edges for layer in graph.layers]
    sizes += [link.matrix.nnz for link in graph.links.values()]
    masks = iter(np.split(is_kept, np.cumsum(sizes)))

    def filtered_layer(layer: LayerParts) -> LayerParts:
        source, target, weights = edge_ends(layer.adjacency, layer.directed)
        kept = numbered_layer(
            source, target, weights * next(masks), None, layer.nodes, layer.directed
        )
        return with_fewer_edges(layer, kept.adjacency)

    def filtered_link(link: Link) -> Link:
        rows, columns, weights = edge_ends(link.matrix, True)
        weights = weights * next(masks)
        return numbered_link(
            rows, columns, weights, link.attributes, link.matrix.shape, link.directed
        )

    kinds = {
        kind: replace(own, layers={name: filtered_layer(one) for name, one in own.layers.items()})
        for kind, own in graph.kinds.items()
    }
    links = {pair: filtered_link(link) for pair, link in graph.links.items()}
    return GraphParts(graph.graph_class, kinds, links)
