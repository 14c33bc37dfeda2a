"""What every graph can do: be edited, and go to files, the viewer and other libraries.

The modules that do the work load pyarrow, so they are imported on first use.
"""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar, Literal, Self, TypeAlias

import pandas as pd

from multiplexwalk.convert.parts import GraphParts
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.graphs import editing
from multiplexwalk.graphs.editing import Condition, Renaming
from multiplexwalk.names import Names, as_list, require_known
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.staging import PathLike

if TYPE_CHECKING:
    import igraph
    import networkx as nx
    from anndata import AnnData
    from mudata import MuData

    from multiplexwalk.view.viewer import View

# The edges that each node keeps on export: a number, None for all, or "auto".
KeptEdges: TypeAlias = int | Literal["auto"] | None

# A page or a list of edges reads best with one node for each entity.
_MERGED_FORMATS = (".html", ".sif", ".tsv")


class Graph(Displayed):
    """An immutable graph that shows itself in a notebook and goes to files and other libraries."""

    # The class as files name it, which a subclass does not change.
    _GRAPH_CLASS: ClassVar[str]

    @abstractmethod
    def _parts(self, n_neighbors: KeptEdges = None) -> GraphParts:
        """The graph as plain data, with the edges that are to be exported."""

    @classmethod
    @abstractmethod
    def _from_parts(cls, parts: GraphParts) -> Self: ...

    @abstractmethod
    def edge_table(self) -> pd.DataFrame: ...

    def relabel(self, mapping: Renaming) -> Self:
        """Rename nodes, and merge those that get the same name.

        Merged nodes have all of their edges, each with its largest weight, but none between them.
        Their attributes are those of the one that had the name already. Failing that, texts that
        differ are joined by "|", and other values that differ leave a gap, with a warning.

        Parameters
        ----------
        mapping
            New names by old name, as a mapping or a Series, or a function. A node that it leaves
            out, or gives a missing value, keeps its name. In a heterogeneous network a key may be
            a pair (kind, name).

        Returns
        -------
        Layer, Multiplex or Heterogeneous
            The graph under the new names, in every layer.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("MLL2", "KDM6A", 0.4), ("KMT2D", "KDM6A", 0.9)])
        >>> ppi.relabel({"MLL2": "KMT2D"}).neighbors("KDM6A").to_dict()
        {'KMT2D': 0.9}
        """
        return self._from_parts(editing.relabelled(self._parts(), mapping))

    def filter_edges(
        self,
        where: Condition | None = None,
        *,
        min_weight: float | None = None,
        max_weight: float | None = None,
        layers: Names | None = None,
    ) -> Self:
        """Keep the edges that meet every condition, and all the nodes.

        Parameters
        ----------
        where
            A condition on the columns of `edge_table()`: a query of pandas such as "sign < 0"; a
            mapping of columns to the value or values wanted; a function of the table; or True or
            False for each of its rows.
        min_weight, max_weight
            The least and the greatest weight that is kept.
        layers
            Filter only these layers, as `edge_table()` names them. By default all.

        Returns
        -------
        Layer, Multiplex or Heterogeneous
            The graph with those edges and their attributes.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import pandas as pd
        >>> edges = pd.DataFrame({"source": "TP53", "target": ["MDM2", "BCL2"], "sign": [1, -1]})
        >>> mw.Layer.from_edges(edges, directed=True).filter_edges("sign < 0").edge_table()
          source target  weight  sign
        0   TP53   BCL2     1.0    -1
        """
        edges, parts = self.edge_table(), self._parts()
        is_kept = editing.chosen_edges(edges, where, min_weight, max_weight)
        if layers is not None:
            if parts.graph_class == "Layer":
                raise InputError("a Layer has no layers to choose among. Leave out layers.")
            known = [name for kind in parts.kinds.values() for name in kind.layers]
            known += [f"{first}-{second}" for first, second in parts.links]
            require_known("layers", as_list(layers), known, "layers")
            is_kept |= ~edges["layer"].isin(as_list(layers)).to_numpy()
        return self._from_parts(editing.keeping(parts, is_kept))

    def write(
        self,
        path: PathLike,
        *,
        view: str = "auto",
        n_neighbors: KeptEdges = "auto",
        color: str | None = None,
        size: str | None = None,
    ) -> None:
        """Write the graph to a file, whole or not at all.

        Parameters
        ----------
        path
            Its suffix picks the format: `.mwz`, which is our own and the quickest, `.graphml`,
            `.cx2`, `.cyjs`, `.sif`, `.html`, `.tsv` (the edges) or `.nodes.tsv`. A further `.gz`
            compresses the file.
        view
            "copies" gives a node for each layer copy, with the links between layers. "merged" gives
            one node for each entity, with edges tagged by layer. "auto" is copies for a Multiplex
            of several layers in GraphML, CX2 and `.cyjs`, unless it is a ranking (it has the
            attribute `score`), and merged otherwise.
        n_neighbors
            How many of its strongest edges each node keeps in each layer, or None for all. "auto"
            keeps all, but outside `.mwz` it cuts a fused network that was never pruned to 10 a
            node, and warns.
        color, size
            The node attributes that style `.cx2` and `.html`. By default the colour follows
            `subtype`, `community`, `kind`, `layer` or `seed`, and the size follows `score`.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2"), ("TP53", "ATM")])
        >>> ppi.write("ppi.cx2")  # for Cytoscape
        >>> mw.read_graph("ppi.cx2") == ppi
        True
        """
        from multiplexwalk.convert import files, stored
        from multiplexwalk.convert.tabulation import tabulate
        from multiplexwalk.formats.cells import split_name

        suffix = files.output_format(path)
        if suffix == stored.SUFFIX:
            if (view, color, size) != ("auto", None, None):
                raise InputError(
                    f"{suffix} holds the graph itself. Leave out view, color and size."
                )
            stored.write(self._parts(None if n_neighbors == "auto" else n_neighbors), path)
            return
        if suffix in _MERGED_FORMATS and view == "auto":
            view = "merged"
        kept = self._parts(n_neighbors)
        tables = tabulate(kept, view, split_name(path)[0])
        files.write(tables, path, color, size)
        if n_neighbors == "auto" and kept.n_edges < (n_edges := self._parts().n_edges):
            warn(
                f"Wrote {kept.n_edges:,} of the fused network's {n_edges:,} edges. "
                f"{tables.description} Pass n_neighbors=None for all."
            )

    def show(
        self,
        *,
        view: str = "merged",
        n_neighbors: KeptEdges = "auto",
        color: str | None = None,
        size: str | None = None,
        layout: str = "network",
        max_nodes: int = 1500,
        max_edges: int = 5000,
        height: int = 600,
    ) -> "View":
        """Draw an interactive view for a notebook. It needs no network connection.

        A graph beyond `max_nodes` or `max_edges` is cut down, and the view says so.

        Parameters
        ----------
        view
            "merged" draws one node for each entity, and "copies" one for each layer that has it.
            "auto" chooses as `write` does for GraphML.
        n_neighbors
            How many of its strongest edges each node keeps in each layer, or None for all. "auto"
            keeps all, but only 10 a node of a fused network that was never pruned.
        color, size
            The node attributes that set the colour and the size. By default the colour follows
            `subtype`, `community`, `kind`, `layer` or `seed`, and the size follows `score`.
        layout
            How the nodes are arranged at first: "network"; "groups", a disc for each colour; or
            "stacked", a plane for each layer. The view can switch between them.
        max_nodes
            The most nodes to draw: those with the highest `score`, or else the best connected and
            their neighbours.
        max_edges
            The most edges to draw. Each node's strongest come first.
        height
            The height of the view in a notebook, in pixels.

        Returns
        -------
        View
            A notebook displays it, and its `write` saves it as a web page.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2"), ("TP53", "ATM")])
        >>> ppi.with_attributes(score={"TP53": 0.7, "MDM2": 0.2, "ATM": 0.1}).show(color="score")
        <View: 3 nodes, 2 edges. Display it in a trusted notebook, ...>
        """
        from multiplexwalk.convert.tabulation import tabulate
        from multiplexwalk.view.style import choose_style
        from multiplexwalk.view.viewer import View

        tables = tabulate(self._parts(n_neighbors), view, self._GRAPH_CLASS)
        style = choose_style(tables, color, size)
        return View(
            tables, style, layout=layout, max_nodes=max_nodes, max_edges=max_edges, height=height
        )

    def to_networkx(self, *, view: str = "auto") -> "nx.Graph":
        """Convert to a networkx graph, with every edge and attribute.

        Parameters
        ----------
        view
            "copies" gives a node for each layer copy, and "merged" one for each entity. "auto" is
            copies for a Multiplex of several layers that is not a ranking, and merged otherwise.

        Returns
        -------
        networkx.Graph
            A node is its name, or a tuple such as (layer, name) for a copy and (kind, name) in a
            heterogeneous network. Merged layers give a multigraph whose edge keys are the layers.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2", 0.9)])
        >>> ppi.to_networkx().edges["TP53", "MDM2"]["weight"]
        0.9
        >>> list(mw.Multiplex({"ppi": ppi, "pathway": ppi}).to_networkx())
        [('ppi', 'MDM2'), ('ppi', 'TP53'), ('pathway', 'MDM2'), ('pathway', 'TP53')]
        """
        from multiplexwalk.convert import libraries, tabulation

        return libraries.to_networkx(tabulation.tabulate(self._parts(), view))

    def to_igraph(self, *, view: str = "auto") -> "igraph.Graph":
        """Convert to an igraph graph, with every edge and attribute.

        Parameters
        ----------
        view
            "copies", "merged" or "auto", as in `to_networkx`.

        Returns
        -------
        igraph.Graph
            The vertex attribute `name` holds the node's name as text, or "node@layer" for a copy.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2")])
        >>> mw.Multiplex({"ppi": ppi, "pathway": ppi}).to_igraph().vs["name"]
        ['MDM2@ppi', 'TP53@ppi', 'MDM2@pathway', 'TP53@pathway']
        """
        from multiplexwalk.convert import libraries, tabulation

        return libraries.to_igraph(tabulation.tabulate(self._parts(), view))

    def to_anndata(
        self,
        data: "AnnData | MuData | None" = None,
        *,
        key: str = "fused",
        n_neighbors: KeptEdges = "auto",
    ) -> "AnnData | MuData":
        """Store the graph as the neighbours of an AnnData or MuData, for scanpy.

        Its `leiden`, `umap` and `paga` run on the result with `neighbors_key=key`. Of a
        heterogeneous network, convert one kind. This needs the extra `anndata`.

        Parameters
        ----------
        data
            The object to copy and add to. Nodes are matched to its `obs_names`, with a warning
            about those on one side only. By default a new AnnData is made.
        key
            The name under which a Layer is stored. Each layer of a Multiplex goes under its own.
        n_neighbors
            How many of its strongest edges each node keeps, or None for all. "auto" keeps all, but
            only 10 a node of a fused network that was never pruned.

        Returns
        -------
        AnnData or MuData
            It has the graph in `obsp` and `uns`, a layout in `obsm`, and the node attributes that
            `obs` lacked.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> cells = mw.Layer.from_edges([("cell1", "cell2"), ("cell2", "cell3")])
        >>> list(cells.to_anndata().obsp)  # doctest: +SKIP
        ['fused_connectivities', 'fused_distances']
        """
        from multiplexwalk.convert import single_cell

        return single_cell.annotated(self._parts(n_neighbors), data, key)

    @classmethod
    def from_networkx(
        cls, graph: "nx.Graph", *, weight: str | bool | None = None, layer: str | None = None
    ) -> Self:
        """Convert a networkx graph.

        What `to_networkx` made comes back whole, unless its nodes or its direction were changed,
        or `weight` or `layer` is given. No other graph converts to a Heterogeneous network.

        Parameters
        ----------
        graph
            A graph or multigraph, with or without direction.
        weight
            The edge attribute with the weights: by default "weight". False gives every edge 1.
        layer
            For a Multiplex, the edge attribute that names the layers: by default "layer" or
            "interaction". A Layer takes all edges, a repeated one with its largest weight.

        Returns
        -------
        Layer, Multiplex or Heterogeneous
            A graph of the class on which this was called, with the nodes' attributes.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import networkx as nx
        >>> graph = nx.Graph()
        >>> graph.add_edge("TP53", "MDM2", assay="binding")
        >>> graph.add_edge("TP53", "ATM", assay="kinase")
        >>> list(mw.Multiplex.from_networkx(graph, layer="assay"))
        ['binding', 'kinase']
        """
        from multiplexwalk.convert.libraries import from_networkx, graph_parts

        tables = from_networkx(graph)
        return cls._from_parts(graph_parts(tables, cls._GRAPH_CLASS, weight, layer, keep_ids=True))

    @classmethod
    def from_igraph(
        cls, graph: "igraph.Graph", *, weight: str | bool | None = None, layer: str | None = None
    ) -> Self:
        """Convert an igraph graph, whose nodes go by their attribute `name`.

        What `to_igraph` made comes back whole, unless its nodes or its direction were changed,
        or `weight` or `layer` is given. No other graph converts to a Heterogeneous network.

        Parameters
        ----------
        graph
            A graph with or without direction.
        weight
            The edge attribute with the weights: by default "weight". False gives every edge 1.
        layer
            For a Multiplex, the edge attribute that names the layers: by default "layer" or
            "interaction". A Layer takes all edges, a repeated one with its largest weight.

        Returns
        -------
        Layer, Multiplex or Heterogeneous
            A graph of the class on which this was called, with the nodes' attributes.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import igraph
        >>> graph = igraph.Graph.TupleList([("TP53", "MDM2", 0.9)], weights=True)
        >>> mw.Layer.from_igraph(graph).neighbors("TP53").to_dict()
        {'MDM2': 0.9}
        """
        from multiplexwalk.convert.libraries import from_igraph, graph_parts

        tables = from_igraph(graph)
        return cls._from_parts(graph_parts(tables, cls._GRAPH_CLASS, weight, layer, keep_ids=False))
