"""One network over named nodes."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted, preview, require_choice, require_count, require_unique
from multiplexwalk.convert import adjacency as matrices
from multiplexwalk.convert.adjacency import Edges
from multiplexwalk.convert.correlation import correlation_layer
from multiplexwalk.convert.edge_attributes import (
    edge_ends,
    edge_numbers,
    merge_rows,
    of_edges,
    stacked,
)
from multiplexwalk.convert.features import GraphRecipe, similarity_layer
from multiplexwalk.convert.parts import GraphParts, LayerParts
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.attributes import (
    attach,
    attribute_table,
    beside_attributes,
    same_attributes,
)
from multiplexwalk.graphs.base import Graph, KeptEdges
from multiplexwalk.graphs.editing import with_fewer_edges
from multiplexwalk.names import Names, as_list, is_among, locate, name_rank
from multiplexwalk.numerics.partitions import number_by_size
from multiplexwalk.numerics.sparse import (
    relabel,
    symmetrize,
    to_dense,
    without_diagonal,
)
from multiplexwalk.numerics.top_k import strongest
from multiplexwalk.omics.labels import Column
from multiplexwalk.omics.matrix import Table, as_features
from multiplexwalk.omics.record import Record
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.remarks import warn

if TYPE_CHECKING:
    from anndata import AnnData

# The edges a node keeps when a fused network, in which all pairs have one, is exported.
FUSED_NEIGHBORS = 10


class Layer(Graph):
    """One weighted network over named nodes, such as genes or patients.

    Build one with `from_features`, `from_correlation`, `from_edges` or `from_adjacency`. The
    constructor itself trusts its matrix, and takes it over. A layer never changes: every operation
    returns a new one. `len(layer)` counts its nodes, and `"TP53" in layer` tests for one.

    Parameters
    ----------
    adjacency
        The weights. `adjacency[i, j]` is the edge from node i to node j.
    nodes
        The unique names of the matrix's rows and columns.
    directed
        Whether the edges have a direction. If not, the matrix must be symmetric.
    attributes
        What is known of the nodes, as a table indexed by name. By default nothing.
    info
        The settings with which the layer was made, if any.
    record
        What preprocessing did to the table behind the layer, if there was one.
    edge_attributes
        What is known of the edges, with a row for each in the order of `edge_table`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.Layer.from_edges([("TP53", "MDM2"), ("TP53", "ATM")])
    <Layer: 3 nodes, 2 undirected edges>
    """

    _GRAPH_CLASS = "Layer"
    # The node attributes of the multiplex that this layer is in, for one that is made from it.
    _shared_attributes: pd.DataFrame | None = None

    def __init__(
        self,
        adjacency: sparse.csr_array,
        nodes: pd.Index,
        *,
        directed: bool = False,
        attributes: pd.DataFrame | None = None,
        info: Mapping[str, object] | None = None,
        record: pd.DataFrame | None = None,
        edge_attributes: pd.DataFrame | None = None,
    ) -> None:
        self._nodes = pd.Index(nodes).to_flat_index().view()
        require_unique(self._nodes, "node names")
        self._adjacency = matrices.canonical(adjacency)
        self._directed = bool(directed)
        self._attributes = None if attributes is None else attributes.reindex(self._nodes)
        self._info: dict[str, Any] = deepcopy(dict(info or {}))
        self._record = None if record is None else record.copy()
        self._edge_attributes = None
        if edge_attributes is not None and edge_attributes.shape[1]:
            if len(edge_attributes) != self.n_edges:
                found = counted(len(edge_attributes), "row")
                raise InputError(f"edge_attributes has {found} for {self.n_edges:,} edges.")
            self._edge_attributes = edge_attributes.reset_index(drop=True)

    @classmethod
    def from_features(
        cls,
        table: Table,
        *,
        n_neighbors: int | None = 15,
        metric: str = "euclidean",
        kernel: str = "scale_free",
        mutual: bool = False,
        bandwidth: float | None = None,
        scale_neighbors: int | None = None,
        search: str = "auto",
        nodes: Collection[Hashable] | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Link each row of a table to the rows that are most like it.

        The values are used as they are. Clean and scale them first with `preprocess`, or use
        `Multiplex.from_features`, which does both.

        Parameters
        ----------
        table
            Samples in rows: a DataFrame, an array, a sparse matrix or a `Preprocessed` table.
        n_neighbors
            How many others each sample chooses. None keeps every pair, and self-loops.
        metric
            The distance between samples: "euclidean", "sqeuclidean", "correlation", "cosine", or
            "anchored_cosine", a cosine that keeps samples near the mean together. "jaccard" and
            "hamming" are for 0/1 tables, and "gower" for mixed tables, which may have gaps.
        kernel
            How a distance becomes a weight: "scale_free", which ignores the units and is at most 1;
            "snftool", as in that R package; or "printed", the papers' formula. Two kernels have no
            width: "mutual_rank" weighs a link by how early its ends come in each other's lists, and
            "shared_neighbors" by the overlap of their neighbourhoods.
        mutual
            Keep only the links that both ends chose.
        bandwidth
            The kernel's width, in local scales. By default 0.5.
        scale_neighbors
            A sample's local scale is its mean distance to this many nearest others. By default 20.
        search
            How neighbours are found: "exact", "approximate", or "auto", which is approximate only
            above 50,000 samples.
        nodes
            The rows' names, for an array or a sparse matrix. By default the index, or 0, 1, 2, ...
        n_jobs
            The number of threads. None takes every core, or what an enclosing call allows.

        Returns
        -------
        Layer
            An undirected layer of the samples. Its `info` holds the settings.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import pandas as pd
        >>> table = pd.DataFrame({"TP53": [1.0, 1.2, 5.0, 5.3]}, index=["P1", "P2", "P3", "P4"])
        >>> layer = mw.Layer.from_features(table, n_neighbors=1)
        >>> layer.edge_table()[["source", "target"]].to_numpy().tolist()
        [['P1', 'P2'], ['P3', 'P4']]
        """
        recipe = GraphRecipe(
            n_neighbors=n_neighbors,
            metric=metric,
            kernel=kernel,
            mutual=mutual,
            bandwidth=bandwidth,
            scale_neighbors=scale_neighbors,
            search=search,
        )
        return cls(**vars(similarity_layer(as_features(table, nodes), recipe, n_jobs)))

    @classmethod
    def from_correlation(
        cls,
        table: Table,
        *,
        n_neighbors: int | Literal["auto"] | None = "auto",
        threshold: float | None = None,
        method: str = "pearson",
        signed: bool = False,
        mutual: bool = False,
        n_jobs: int | None = None,
    ) -> Self:
        """Link the columns of a table that are correlated, as genes are by co-expression.

        The values are used as they are, so give normalised and logged ones. No array of all pairs
        is held.

        Parameters
        ----------
        table
            Samples in rows and the nodes, such as genes, in columns. It must have no gaps.
        n_neighbors
            How many of its most correlated columns each column chooses, or None for no limit.
            "auto" is 10, or no limit if there is a `threshold`.
        threshold
            The least correlation that makes an edge, such as 0.8. By default there is none.
        method
            "pearson", or "spearman", which compares ranks.
        signed
            Link only columns that rise and fall together. Otherwise a negative correlation counts
            as much as a positive one.
        mutual
            Keep only the links that both ends chose.
        n_jobs
            The number of threads. None takes every core, or what an enclosing call allows.

        Returns
        -------
        Layer
            An undirected layer of the columns. An edge weighs the size of its correlation, and the
            edge attribute `correlation` has it with its sign.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import pandas as pd
        >>> table = pd.DataFrame({"A": [1, 2, 3, 4], "B": [9, 7, 5, 1], "C": [1, 3, 3, 1]})
        >>> mw.Layer.from_correlation(table, threshold=0.9).edge_table().round(2)
          source target  weight  correlation
        0      A      B    0.98        -0.98
        """
        options = n_neighbors, threshold, method, signed, mutual
        return cls(**vars(correlation_layer(as_features(table), *options, n_jobs)))

    @classmethod
    def from_anndata(
        cls,
        data: "AnnData",
        *,
        use: str | None = None,
        n_neighbors: int | None = 15,
        metric: str = "euclidean",
        kernel: str = "scale_free",
        mutual: bool = False,
        bandwidth: float | None = None,
        scale_neighbors: int | None = None,
        search: str = "auto",
        n_jobs: int | None = None,
    ) -> Self:
        """Link each observation of an AnnData to those that are most like it.

        The values, dense or sparse, are used as they are.

        Parameters
        ----------
        data
            An AnnData with unique `obs_names`.
        use
            The name of one of its `layers` or `obsm` entries, such as "X_pca". By default `X`.
        n_neighbors, mutual, search
            Which pairs are linked, as in `Layer.from_features`.
        metric, kernel, bandwidth, scale_neighbors
            How distances are measured and become weights, as in `Layer.from_features`.
        n_jobs
            The number of threads. None takes every core, or what an enclosing call allows.

        Returns
        -------
        Layer
            A layer of the observations, with `obs` as its attributes.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> from anndata import AnnData  # doctest: +SKIP
        >>> cells = AnnData(mw.datasets.planted_groups(60).tables["layer1"])  # doctest: +SKIP
        >>> len(mw.Layer.from_anndata(cells, n_neighbors=5))  # doctest: +SKIP
        60
        """
        from multiplexwalk.convert.single_cell import feature_table

        layer = cls.from_features(
            feature_table(data, use),
            n_neighbors=n_neighbors,
            metric=metric,
            kernel=kernel,
            mutual=mutual,
            bandwidth=bandwidth,
            scale_neighbors=scale_neighbors,
            search=search,
            n_jobs=n_jobs,
        )
        return layer.with_attributes(data.obs)

    @classmethod
    def from_edges(
        cls, edges: Edges, *, directed: bool = False, nodes: Iterable[Hashable] | None = None
    ) -> Self:
        """Build a layer from a table or a list of edges.

        A repeated edge counts once, with its largest weight and that row's attributes. Where
        equally strong rows differ, their texts are joined by "|", and other values leave a gap.

        Parameters
        ----------
        edges
            Rows of (source, target) or (source, target, weight). Columns with those names are
            found in any order, and `score` or `confidence` serves for `weight`. Weights must be
            finite and at least 0, and are 1 if left out. Beside columns named `source` and
            `target`, any further ones become edge attributes, such as a sign or the evidence.
        directed
            Whether an edge leads only from its source to its target. One that is False in a column
            `directed` still leads both ways.
        nodes
            Names that come first, in this order, and may have no edges. The others follow, sorted.

        Returns
        -------
        Layer
            A layer of every node that `edges` or `nodes` names.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2", 0.9), ("TP53", "ATM", 0.4)], nodes=["INS"])
        >>> ppi.nodes.tolist(), ppi.n_edges
        (['INS', 'ATM', 'MDM2', 'TP53'], 2)
        """
        return cls(**vars(matrices.from_edges(edges, directed, nodes)))

    @classmethod
    def from_adjacency(
        cls,
        matrix: Table,
        *,
        nodes: Collection[Hashable] | None = None,
        directed: bool | None = None,
    ) -> Self:
        """Build a layer from a square matrix of weights, which are kept as given.

        Parameters
        ----------
        matrix
            A DataFrame, array or sparse matrix whose entry [i, j] is the edge from i to j, or 0 for
            none. A DataFrame needs the same names on its rows and columns, in any order.
        nodes
            The rows' names. By default the DataFrame's index, or 0, 1, 2, ...
        directed
            By default the layer is directed unless the matrix is symmetric, to one part in a
            million. False requires such a matrix.

        Returns
        -------
        Layer
            A layer with its own copy of the weights.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import numpy as np
        >>> mw.Layer.from_adjacency(np.array([[0, 0.9], [0, 0]]), nodes=["TP53", "MDM2"])
        <Layer: 2 nodes, 1 directed edge>
        """
        adjacency, names = matrices.from_square(matrix, nodes)
        adjacency, directed = matrices.settle_direction(adjacency, directed)
        return cls(adjacency, names, directed=directed)

    @property
    def nodes(self) -> pd.Index:
        """The names of the nodes, in the order of the rows of `adjacency`."""
        return self._nodes.view()

    @property
    def adjacency(self) -> sparse.csr_array:
        """The weights, read-only, with rows and columns in the order of `nodes`."""
        return matrices.read_only(self._adjacency)

    @property
    def directed(self) -> bool:
        """Whether the edges have a direction."""
        return self._directed

    @property
    def attributes(self) -> pd.DataFrame:
        """A copy of what is known of each node."""
        return attribute_table(self._attributes, self._nodes)

    @property
    def info(self) -> dict[str, Any]:
        """A copy of the settings with which the layer was made."""
        return deepcopy(self._info)

    @property
    def record(self) -> pd.DataFrame:
        """Each sample and feature that preprocessing dropped or filled, and why."""
        return Record().to_frame() if self._record is None else self._record.copy()

    @cached_property
    def n_edges(self) -> int:
        """The number of edges. An undirected edge counts once, as does a self-loop."""
        return LayerParts(self._adjacency, self._nodes, self._directed).n_edges

    def aligned(self, nodes: pd.Index) -> sparse.csr_array:
        """Lay the adjacency out over another list of nodes.

        Parameters
        ----------
        nodes
            Unique names, in the order wanted. Those that are not in the layer have no edges.

        Returns
        -------
        scipy.sparse.csr_array
            A row and a column for each of `nodes`.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import pandas as pd
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2")])
        >>> ppi.aligned(pd.Index(["TP53", "INS", "MDM2"])).toarray().tolist()
        [[0.0, 0.0, 1.0], [0.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
        """
        if nodes.equals(self._nodes):
            return self.adjacency
        return relabel(self._adjacency, nodes.get_indexer(self._nodes), len(nodes))

    def to_frame(self) -> pd.DataFrame:
        """Give the adjacency as a square, dense table.

        Returns
        -------
        pandas.DataFrame
            Nodes by nodes: the weight of the edge from the row to the column, or 0.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> mw.Layer.from_edges([("TP53", "MDM2", 0.9)]).to_frame()
              MDM2  TP53
        MDM2   0.0   0.9
        TP53   0.9   0.0
        """
        n = len(self._nodes)
        require_memory(
            8 * n**2, f"a dense frame of {n:,} nodes", "Use .adjacency or .edge_table()."
        )
        return pd.DataFrame(to_dense(self._adjacency), self.nodes, self.nodes, copy=False)

    def neighbors(self, node: Hashable) -> pd.Series:
        """List the edges from one node to the others.

        Parameters
        ----------
        node
            The name of the node.

        Returns
        -------
        pandas.Series
            The weights by neighbour: strongest first, then by name.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "ATM", 0.4), ("TP53", "MDM2", 0.9)])
        >>> ppi.neighbors("TP53").to_dict()
        {'MDM2': 0.9, 'ATM': 0.4}
        """
        (position,) = locate([node], self._nodes)
        row = self._adjacency[[position]]
        is_other = row.indices != position
        names, weights = self._nodes[row.indices[is_other]], row.data[is_other]
        order = np.lexsort((name_rank(names), -weights))
        return pd.Series(weights[order], names[order], name="weight")

    def node_table(self) -> pd.DataFrame:
        """Describe each node. Self-loops do not count.

        Returns
        -------
        pandas.DataFrame
            By node: `degree` (its edges), `strength` (the sum of their weights) and `component`
            (1 is the largest), then its attributes. In a directed layer the first two count
            outgoing edges, and `in_degree` and `in_strength` the incoming ones.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> mw.Layer.from_edges([("TP53", "ATM", 0.4), ("TP53", "MDM2", 0.9)]).node_table()
              degree  strength  component
        ATM        1       0.4          1
        MDM2       1       0.9          1
        TP53       2       1.3          1
        """
        links = without_diagonal(self._adjacency)
        columns = {"degree": np.diff(links.indptr), "strength": links.sum(axis=1)}
        if self._directed:
            columns["in_degree"] = np.bincount(links.indices, minlength=len(self._nodes))
            columns["in_strength"] = links.sum(axis=0)
        table = pd.DataFrame(columns, self.nodes).assign(component=self._components())
        return beside_attributes(table, self.attributes)

    def edge_table(self) -> pd.DataFrame:
        """List the edges.

        Returns
        -------
        pandas.DataFrame
            The columns `source`, `target` and `weight`, then the edges' attributes. An undirected
            edge appears once.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> mw.Layer.from_edges([("ATM", "TP53", 0.4), ("MDM2", "TP53", 0.9)]).edge_table()
          source target  weight
        0    ATM   TP53     0.4
        1   MDM2   TP53     0.9
        """
        return self._edge_table()

    def _edge_table(self, **labels: str) -> pd.DataFrame:
        source, target, weight = edge_ends(self._adjacency, self._directed)
        columns = {"source": self._nodes[source], "target": self._nodes[target], "weight": weight}
        return beside_attributes(pd.DataFrame(columns | labels, copy=True), self._edge_attributes)

    def summary(self) -> pd.Series:
        """Count the nodes, edges and components, and give the spread of degrees.

        Returns
        -------
        pandas.Series
            The entries `nodes`, `edges`, `directed`, `density`, `min_degree`, `mean_degree`,
            `max_degree`, `components`, `largest_component`, `isolated` and `self_loops`.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2"), ("TP53", "ATM")], nodes=["INS"])
        >>> ppi.summary()[["nodes", "edges", "components", "isolated"]].to_dict()
        {'nodes': 4, 'edges': 2, 'components': 2, 'isolated': 1}
        """
        sizes = np.bincount(self._components())[1:]
        components = {
            "components": len(sizes),
            "largest_component": int(sizes.max(initial=0)),
            "isolated": int((sizes == 1).sum()),
            "self_loops": int(np.count_nonzero(self._adjacency.diagonal())),
        }
        return pd.Series(self._sizes() | components, dtype=object)

    def _sizes(self) -> dict[str, Any]:
        """The part of the summary that is instant at any size."""
        n = len(self._nodes)
        degrees = np.diff(self._adjacency.indptr) - (self._adjacency.diagonal() != 0)
        return {
            "nodes": n,
            "edges": self.n_edges,
            "directed": self._directed,
            "density": float(degrees.sum() / max(n * (n - 1), 1)),
            "min_degree": int(degrees.min()) if n else 0,
            "mean_degree": float(degrees.sum() / max(n, 1)),
            "max_degree": int(degrees.max(initial=0)),
        }

    def prune(self, n_neighbors: int, *, mutual: bool = False) -> Self:
        """Keep only each node's strongest edges.

        Parameters
        ----------
        n_neighbors
            How many edges each node chooses. Ties go by lot, the same in every run.
        mutual
            Keep an edge only if both ends chose it. Otherwise one end is enough.

        Returns
        -------
        Layer
            The same nodes, with the chosen edges and no self-loops.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> triangle = mw.Layer.from_edges([("A", "B", 3), ("B", "C", 2), ("A", "C", 1)])
        >>> triangle.prune(1).n_edges, triangle.prune(1, mutual=True).n_edges
        (2, 1)
        """
        require_count("n_neighbors", n_neighbors)
        edges = without_diagonal(self._adjacency)
        chosen = strongest(edges, n_neighbors, name_rank(self._nodes), by_lot=True)
        if not self._directed:
            chosen = symmetrize(chosen, mutual=mutual)
        elif mutual:
            chosen = chosen.multiply(chosen.T > 0)
        pruned_to = int(min(n_neighbors, self._info.get("pruned_to", n_neighbors)))
        pruned = vars(with_fewer_edges(self._layer_parts(), chosen))
        return self._with(**pruned | {"info": self._info | {"pruned_to": pruned_to}})

    def subgraph(self, nodes: Names) -> Self:
        """Keep some nodes and the edges among them.

        Parameters
        ----------
        nodes
            One name or several, all of which must be in the layer.

        Returns
        -------
        Layer
            Those nodes, in the order given, with their attributes.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> mw.Layer.from_edges([("TP53", "MDM2"), ("TP53", "ATM")]).subgraph(["TP53", "ATM"])
        <Layer: 2 nodes, 1 undirected edge>
        """
        kept = self._nodes[locate(dict.fromkeys(as_list(nodes)), self._nodes)]
        return self._with(**vars(with_fewer_edges(self._layer_parts(), self.aligned(kept), kept)))

    def neighborhood(self, nodes: Names, *, steps: int = 1) -> Self:
        """Keep the part of the layer that lies around some nodes.

        Parameters
        ----------
        nodes
            One name or several.
        steps
            How many edges away a node may be. Edges are followed in either direction.

        Returns
        -------
        Layer
            The nodes within reach, and all the edges among them.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> chain = mw.Layer.from_edges([("A", "B"), ("B", "C"), ("C", "D")])
        >>> chain.neighborhood("A", steps=2).nodes.tolist()
        ['A', 'B', 'C']
        """
        require_count("steps", steps, minimum=0)
        is_reached = np.zeros(len(self._nodes), dtype=bool)
        is_reached[locate(as_list(nodes), self._nodes)] = True
        for _ in range(steps):
            is_reached |= self._adjacency @ is_reached + is_reached @ self._adjacency > 0
        return self.subgraph(self._nodes[is_reached])

    def with_attributes(
        self, table: pd.DataFrame | pd.Series | None = None, /, **columns: Column
    ) -> Self:
        """Attach what is known of the nodes, matched by name.

        A node that is not described gets a missing value, and an attribute of the same name as an
        existing one replaces it.

        Parameters
        ----------
        table
            A DataFrame or Series indexed by node, each of whose columns becomes an attribute.
        **columns
            Further attributes, each a Series or a mapping by node, such as `subtype=labels`.

        Returns
        -------
        Layer
            The same network with the attributes, which go with it into views and files.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2")])
        >>> ppi.with_attributes(chromosome={"TP53": 17, "MDM2": 12}).attributes.to_dict()
        {'chromosome': {'MDM2': 12, 'TP53': 17}}
        """
        return self._with(attributes=attach(self.attributes, table, columns))

    def with_edge_attributes(self, table: pd.DataFrame) -> Self:
        """Attach what is known of the edges, matched by the names of their ends.

        An edge that is not described gets a missing value, and an attribute of the same name as an
        existing one replaces it. Rows that are no edge of the layer are left out, with a warning.

        Parameters
        ----------
        table
            The columns `source` and `target`, and one for each attribute. A column `weight` is
            ignored. The ends of an undirected edge may come in either order.

        Returns
        -------
        Layer
            The same network with the attributes, which go with it into views and files.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import pandas as pd
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2")])
        >>> evidence = pd.DataFrame({"source": ["TP53"], "target": ["MDM2"], "assay": ["Y2H"]})
        >>> ppi.with_edge_attributes(evidence).edge_table()
          source target  weight assay
        0   MDM2   TP53     1.0   Y2H
        """
        if not (isinstance(table, pd.DataFrame) and {"source", "target"} <= set(table)):
            raise InputError("expected a DataFrame with the columns source and target.")
        require_unique(table.columns, "the names of edge attributes")
        source, target = (self._nodes.get_indexer(table[end]) for end in ("source", "target"))
        numbers = edge_numbers(self._adjacency, self._directed, source, target)
        if strays := list(table.loc[numbers < 0, ["source", "target"]].itertuples(False, None)):
            found = f"{len(strays):,} of {counted(len(table), 'row')} name no edge of the layer"
            if len(strays) == len(table):
                raise InputError(f"{found}: {preview(strays, 3)}. Use the names of its nodes.")
            warn(f"{found}, and were left out: {preview(strays, 3)}.")
        undescribed = np.setdiff1d(np.arange(self.n_edges), numbers)
        given = table.drop(columns=["source", "target", "weight"], errors="ignore")
        rows = stacked([given, pd.DataFrame(index=undescribed)])
        added = merge_rows(rows, np.r_[numbers, undescribed], np.ones(len(rows)), "edge")
        if self._edge_attributes is not None:
            added = pd.DataFrame(dict(self._edge_attributes) | dict(added))
        return self._with(edge_attributes=added)

    def _with(self, **changes: object) -> Self:
        parts: dict[str, Any] = {**vars(self._layer_parts()), **changes}
        return type(self)(**parts)

    def _layer_parts(self, n_neighbors: KeptEdges = None) -> LayerParts:
        """With "auto", all the edges unless the layer is fused and was never pruned."""
        if isinstance(n_neighbors, str):
            require_choice("n_neighbors, unless a number or None,", n_neighbors, ["auto"])
            is_whole_fusion = "method" in self._info and "pruned_to" not in self._info
            n_neighbors = FUSED_NEIGHBORS if is_whole_fusion else None
        if n_neighbors is not None:
            return self.prune(n_neighbors)._layer_parts()
        return LayerParts(
            self._adjacency,
            self._nodes,
            self._directed,
            self._attributes,
            self._info,
            self._record,
            self._edge_attributes,
        )

    def _parts(self, n_neighbors: KeptEdges = None) -> GraphParts:
        return GraphParts.of_layer(self._layer_parts(n_neighbors))

    @classmethod
    def _from_parts(cls, parts: GraphParts) -> Self:
        layer, added = cls(**vars(parts.layers[0])), parts.kinds[None].attributes
        return layer if added is None or added.empty else layer.with_attributes(added)

    def _components(self) -> np.ndarray:
        """Each node's weakly connected component, numbered from 1 by size."""
        from scipy.sparse.csgraph import connected_components

        return number_by_size(connected_components(self._adjacency, directed=False)[1]) + 1

    def __len__(self) -> int:
        return len(self._nodes)

    def __contains__(self, node: Hashable) -> bool:
        return node in self._nodes

    def __eq__(self, other: object) -> bool:
        """Equal layers have the same nodes, edges and attributes, in any order."""
        if not isinstance(other, Layer):
            return NotImplemented
        return (
            self._directed == other._directed
            and len(self) == len(other)
            and bool(is_among(self._nodes, other._nodes).all())
            and (self._adjacency != other.aligned(self._nodes)).nnz == 0
            and same_attributes(self.attributes, other.attributes)
            and same_attributes(self._edge_attributes, other._attributes_of_edges(self))
        )

    def _attributes_of_edges(self, part: "Layer") -> pd.DataFrame | None:
        """This layer's attributes for the edges of `part`, in their order there."""
        places = self._nodes.get_indexer(part._nodes)
        source, target, _ = edge_ends(part._adjacency, part._directed)
        ends = places[source], places[target]
        return of_edges(self._edge_attributes, self._adjacency, self._directed, *ends)

    def __hash__(self) -> int:
        return hash((len(self), self._adjacency.nnz))

    def _headline(self) -> str:
        kind = "directed edge" if self._directed else "undirected edge"
        origin = f", fused by {self._info['method']}" if "method" in self._info else ""
        return f"{counted(len(self), 'node')}, {counted(self.n_edges, kind)}{origin}"

    def _overview(self) -> pd.DataFrame:
        return pd.DataFrame([self._sizes()], index=[""])


def edge_of(layer: Layer, source: Hashable, target: Hashable) -> tuple[float, pd.DataFrame]:
    """The weight of one edge, and its attributes as a table of one row."""
    row, column = locate([source, target], layer._nodes)[:, None]
    known = of_edges(layer._edge_attributes, layer._adjacency, layer.directed, row, column)
    weight = float(layer._adjacency[row[0], column[0]])
    return weight, pd.DataFrame(index=[0]) if known is None else known
