"""Networks of several kinds of node, such as genes and diseases, with links between the kinds."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview, require_mapping
from multiplexwalk.convert import adjacency as matrices
from multiplexwalk.convert.adjacency import EdgeColumns, Edges
from multiplexwalk.convert.edge_attributes import edge_ends, of_edges, stacked
from multiplexwalk.convert.parts import GraphParts, KindPair, Link
from multiplexwalk.errors import InputError, about
from multiplexwalk.gene_ids.matching import find_genes
from multiplexwalk.graphs.attributes import beside_attributes, same_attributes
from multiplexwalk.graphs.base import Graph, KeptEdges
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.names import locate, union
from multiplexwalk.runtime.remarks import warn

_EDGE_COLUMNS = ["source_kind", "source", "target_kind", "target", "weight", "layer"]


class Heterogeneous(Graph, Mapping[str, Multiplex]):
    """Networks of several kinds of node, such as genes and diseases, with links between the kinds.

    It is a mapping of kinds to their multiplexes that never changes: `network["gene"]` is a
    Multiplex. Ids of two kinds never collide.

    Parameters
    ----------
    kinds
        A Multiplex for each kind, or a Layer, which becomes a multiplex of one layer. None is a
        kind without edges of its own, such as drugs: its nodes are those that its links name.
    links
        For each pair of kinds, a table or list of (first, second) or (first, second, weight).
        Columns named after the two kinds are found in any order, and any beside them and the weight
        become attributes of the links. By default there are no links.
    directed
        True, or the pairs of kinds whose links lead only from the first to the second.
    skip_unknown
        Leave out, with a warning, the links to nodes that their kind does not have. Otherwise they
        are an error.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> genes = mw.Layer.from_edges([("TP53", "MDM2")])
    >>> diseases = mw.Layer.from_edges([("glioma", "sarcoma")])
    >>> links = {("gene", "disease"): [("TP53", "sarcoma")]}
    >>> mw.Heterogeneous({"gene": genes, "disease": diseases}, links)
    <Heterogeneous: 4 nodes of 2 kinds ('gene', 'disease'), 2 edges, 1 link>
    """

    _GRAPH_CLASS = "Heterogeneous"

    def __init__(
        self,
        kinds: Mapping[str, Multiplex | Layer | None],
        links: Mapping[KindPair, Edges | Link] | None = None,
        *,
        directed: bool | Collection[KindPair] = False,
        skip_unknown: bool = False,
    ) -> None:
        require_mapping(kinds, "kinds to networks")
        links = {} if links is None else links
        if not isinstance(links, Mapping):
            raise InputError(
                "links must map pairs of kinds to tables, as in {('gene', 'disease'): pairs}; "
                f"found a {type(links).__name__}."
            )
        one_way = list(links if directed is True else directed or ())
        if strays := [pair for pair in one_way if pair not in links]:
            raise InputError(f"directed names {preview(strays)}; the links are {preview(links)}.")
        columns: dict[KindPair, Link | EdgeColumns] = {}
        for pair, table in links.items():
            with about(f"links {pair!r}"):
                _require_two_kinds(pair, kinds)
                columns[pair] = table if isinstance(table, Link) else _link_columns(pair, table)
        self._kinds = {
            kind: _as_multiplex(kind, _linked_nodes(kind, columns) if own is None else own)
            for kind, own in kinds.items()
        }
        self._links: dict[KindPair, Link] = {}
        for pair, given in columns.items():
            with about(f"links {pair!r}"):
                self._links[pair] = self._link(pair, given, pair in one_way, skip_unknown)

    @property
    def nodes(self) -> pd.MultiIndex:
        """The (kind, node) of every node, kind by kind."""
        return self._nodes.view()

    @cached_property
    def _nodes(self) -> pd.MultiIndex:
        indexes = [network.nodes for network in self.values()]
        names = union(indexes)
        kind_codes = np.repeat(np.arange(len(self)), [len(index) for index in indexes])
        node_codes = np.concatenate([names.get_indexer(index) for index in indexes])
        return pd.MultiIndex([list(self), names], [kind_codes, node_codes], names=["kind", "node"])

    @property
    def links(self) -> dict[KindPair, Link]:
        """The links of each pair of kinds: a read-only `matrix`, `directed` and `attributes`."""
        return {
            pair: Link(matrices.read_only(link.matrix), link.directed, copy(link.attributes))
            for pair, link in self._links.items()
        }

    def summary(self) -> pd.DataFrame:
        """Count what each kind of node has.

        Returns
        -------
        pandas.DataFrame
            By kind: its `nodes`, `layers`, `edges`, and `links` to or from other kinds.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> network = mw.datasets.simulated_genes().network
        >>> network.summary().loc["disease", ["nodes", "layers", "links"]].to_dict()
        {'nodes': 40, 'layers': 1, 'links': 240}
        """
        rows = [
            {
                "nodes": len(network.nodes),
                "layers": len(network),
                "edges": sum(layer.n_edges for layer in network.values()),
                "links": sum(link.matrix.nnz for pair, link in self._links.items() if kind in pair),
            }
            for kind, network in self.items()
        ]
        return pd.DataFrame(rows, pd.Index(list(self), name="kind"))

    def node_table(self) -> pd.DataFrame:
        """Describe each node of every kind.

        Returns
        -------
        pandas.DataFrame
            By (kind, node): the columns of `Multiplex.node_table`, and `links`, the number of links
            to or from other kinds. A column that only other kinds have is missing.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> network = mw.datasets.simulated_genes().network
        >>> int(network.node_table().loc[("disease", "D01"), "links"])
        6
        """
        tables = {
            kind: network.node_table().rename(columns={"links": "links_attribute"}).assign(links=0)
            for kind, network in self.items()
        }
        for (first, second), link in self._links.items():
            tables[first]["links"] += link.matrix.count_nonzero(axis=1)
            tables[second]["links"] += link.matrix.count_nonzero(axis=0)
        return pd.concat(tables.values(), ignore_index=True).set_axis(self.nodes)

    def edge_table(self) -> pd.DataFrame:
        """List the edges within each kind, and then the links between kinds.

        Returns
        -------
        pandas.DataFrame
            The columns `source_kind`, `source`, `target_kind`, `target`, `weight` and `layer`. The
            layer of a link is its two kinds, such as "gene-disease". Any attributes follow.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> edges = mw.datasets.simulated_genes().network.edge_table()
        >>> edges["layer"].unique().tolist()
        ['ppi', 'pathway', 'coexpression', 'disease', 'gene-disease']
        """
        tables = [
            layer._edge_table(source_kind=kind, target_kind=kind, layer=name)
            for kind, network in self.items()
            for name, layer in network.items()
        ]
        edges = stacked([*tables, *(self._link_table(*pair) for pair in self._links)])
        return edges[[*_EDGE_COLUMNS, *edges.columns.drop(_EDGE_COLUMNS)]]

    def subgraph(self, nodes: Iterable[tuple[str, Hashable]]) -> Self:
        """Keep some nodes, and the edges and links among them.

        Parameters
        ----------
        nodes
            Pairs of (kind, node).

        Returns
        -------
        Heterogeneous
            Those nodes and all that joins them. A kind with none of them is dropped.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> study = mw.datasets.simulated_genes()
        >>> known = [("gene", gene) for gene in study.gene_sets["D01"]]
        >>> study.network.subgraph([("disease", "D01"), *known]).summary()["nodes"].to_dict()
        {'gene': 6, 'disease': 1}
        """
        chosen = self.nodes[locate(nodes, self.nodes.to_flat_index())]
        kinds = {
            kind: network.subgraph([node for own, node in chosen if own == kind])
            for kind, network in self.items()
            if kind in chosen.get_level_values("kind")
        }
        kept = {kind: self[kind].nodes.get_indexer(part.nodes) for kind, part in kinds.items()}
        links = {
            (a, b): _part_of(link, kept[a], kept[b])
            for (a, b), link in self._links.items()
            if a in kinds and b in kinds
        }
        return type(self)(kinds, links)

    def _parts(self, n_neighbors: KeptEdges = None) -> GraphParts:
        kinds = {kind: network._parts(n_neighbors).kinds[None] for kind, network in self.items()}
        return GraphParts(self._GRAPH_CLASS, kinds, self._links)

    @classmethod
    def _from_parts(cls, parts: GraphParts) -> Self:
        kinds = {
            kind: Multiplex._from_parts(GraphParts("Multiplex", {None: own}))
            for kind, own in parts.kinds.items()
        }
        return cls(kinds, parts.links)

    def _link(
        self, pair: KindPair, given: EdgeColumns | Link, directed: bool, skip_unknown: bool
    ) -> Link:
        if isinstance(given, Link):
            matrix, directed = matrices.canonical(given.matrix.copy()), directed or given.directed
            link = Link(matrix, directed, copy(given.attributes))
        else:
            link = self._link_from_table(pair, given, directed, skip_unknown)
        shape = tuple(len(self[kind].nodes) for kind in pair)
        if link.matrix.shape != shape:
            raise InputError(f"expected a matrix of shape {shape}; found {link.matrix.shape}.")
        opposite = self._links.get((pair[1], pair[0]))
        if opposite and not (opposite.directed and directed):
            raise InputError(
                "these kinds are linked twice. Join the tables, or make both directed."
            )
        return link

    def _link_from_table(
        self, pair: KindPair, given: EdgeColumns, directed: bool, skip_unknown: bool
    ) -> Link:
        ends, weights = given[:2], given.weights
        nodes = [self[kind].nodes for kind in pair]
        rows, columns = (
            find_genes(end, index, "linked gene") for index, end in zip(nodes, ends, strict=True)
        )
        is_known = (rows >= 0) & (columns >= 0)
        if not is_known.all():
            side = int((rows >= 0).all())
            unknown = ends[side][(rows, columns)[side] < 0].unique()
            found = (
                f"{(~is_known).sum():,} of {counted(len(weights), 'link')} name unknown nodes. "
                f"Kind {pair[side]!r} has ids such as {preview(nodes[side][:3])}, "
                f"but not {preview(unknown)}."
            )
            if not is_known.any():
                raise InputError(f"{found} The first column must hold ids of {pair[0]!r}.")
            if not skip_unknown:
                raise InputError(
                    f"{found} Correct them, or pass skip_unknown=True (--skip-unknown)."
                )
            warn(f"links {pair!r}: {found} Those links were left out.")
        shape = (len(nodes[0]), len(nodes[1]))
        known = rows[is_known], columns[is_known], weights[is_known], given.attributes[is_known]
        return matrices.numbered_link(*known, shape, directed)

    def _link_table(self, first: str, second: str) -> pd.DataFrame:
        link = self._links[first, second]
        rows, columns, weights = edge_ends(link.matrix, True)
        sources, targets = self[first].nodes[rows], self[second].nodes[columns]
        cells = first, sources, second, targets, weights, f"{first}-{second}"
        table = pd.DataFrame(dict(zip(_EDGE_COLUMNS, cells, strict=True)))
        return beside_attributes(table, link.attributes)

    def _same_links(self, other: "Heterogeneous", pair: KindPair) -> bool:
        rows, columns = (other[kind].nodes.get_indexer(self[kind].nodes) for kind in pair)
        ours, theirs = self._links[pair], _part_of(other._links[pair], rows, columns)
        return (
            ours.directed == theirs.directed
            and (ours.matrix != theirs.matrix).nnz == 0
            and same_attributes(ours.attributes, theirs.attributes)
        )

    def __getitem__(self, kind: str) -> Multiplex:
        if kind not in self._kinds:
            raise KeyError(f"no kind is called {kind!r}; there are {preview(self, 20)}")
        return self._kinds[kind]

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Heterogeneous):
            return NotImplemented
        return (
            self._kinds == other._kinds
            and self._links.keys() == other._links.keys()
            and all(self._same_links(other, pair) for pair in self._links)
        )

    def __hash__(self) -> int:
        return hash(frozenset(self._kinds.items()))

    def _headline(self) -> str:
        n_nodes, n_edges = self.summary()[["nodes", "edges"]].sum()
        n_links = sum(link.matrix.nnz for link in self._links.values())
        return (
            f"{counted(n_nodes, 'node')} of {counted(len(self), 'kind')} ({preview(self)}), "
            f"{counted(n_edges, 'edge')}, {counted(n_links, 'link')}"
        )

    def _overview(self) -> pd.DataFrame:
        return self.summary()


def _part_of(link: Link, rows: np.ndarray, columns: np.ndarray) -> Link:
    matrix = matrices.canonical(link.matrix[rows][:, columns])
    first, second, _ = edge_ends(matrix, True)
    known = of_edges(link.attributes, link.matrix, True, rows[first], columns[second])
    return Link(matrix, link.directed, known)


def _require_two_kinds(pair: object, kinds: Collection[str]) -> None:
    if not (isinstance(pair, tuple) and len(pair) == 2 and set(pair) <= set(kinds)):
        raise InputError(
            f"expected two of the kinds {preview(kinds, 20)}. List a kind that has no network "
            "of its own too, as in {'drug': None}."
        )
    if pair[0] == pair[1]:
        raise InputError("links join two different kinds. Make these edges a layer.")


def _link_columns(pair: KindPair, table: Edges) -> EdgeColumns:
    if isinstance(table, pd.DataFrame) and set(pair) <= set(table.columns):
        others = table.columns.drop(list(pair))
        # A table of associations often has a column `source` that names a database.
        further = [
            f"{n}_attribute" if str(n).lower() in ("source", "target") else n for n in others
        ]
        table = table[[*pair, *others]].set_axis(["source", "target", *further], axis=1)
        if len(others) == 1 and pd.api.types.is_numeric_dtype(table.iloc[:, 2]):
            table = table.set_axis(["source", "target", "weight"], axis=1)
    return matrices.edge_columns(table)


def _linked_nodes(kind: str, links: Mapping[KindPair, Link | EdgeColumns]) -> Layer:
    """A layer without edges, of the nodes that the links give to `kind`."""
    ends = [
        pd.Index(own[0] if pair[0] == kind else own[1]).unique()
        for pair, own in links.items()
        if kind in pair and not isinstance(own, Link)
    ]
    if not any(map(len, ends)):
        raise InputError(f"kind {kind!r} has neither a network nor a table of links.")
    return Layer.from_edges([], nodes=union(ends))


def _as_multiplex(kind: str, network: Multiplex | Layer) -> Multiplex:
    if isinstance(network, Layer):
        return Multiplex({kind: network})
    if not isinstance(network, Multiplex):
        raise InputError(f"kind {kind!r} is a {type(network).__name__}, not a Layer or Multiplex.")
    return network
