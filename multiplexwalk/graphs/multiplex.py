"""Several networks over the same kind of node, joined by a coupling."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import asdict
from functools import cached_property, reduce
from itertools import combinations
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import (
    counted,
    preview,
    require_choice,
    require_mapping,
    require_type,
    require_unique,
)
from multiplexwalk.convert import adjacency as matrices
from multiplexwalk.convert.edge_attributes import stacked
from multiplexwalk.convert.omics_layers import LayerOptions, PerLayer, omics_layers, prepare_tables
from multiplexwalk.convert.parts import GraphParts, MultiplexParts
from multiplexwalk.errors import InputError, about
from multiplexwalk.graphs.agreement import layer_spectrum, pair_table, shared_entries
from multiplexwalk.graphs.attributes import (
    attach,
    attribute_table,
    beside_attributes,
    same_attributes,
    table_over,
)
from multiplexwalk.graphs.base import Graph, KeptEdges
from multiplexwalk.graphs.coupling import (
    Coupling,
    IdentityCoupling,
    NeighborCoupling,
    coupling_named,
)
from multiplexwalk.graphs.editing import aggregated_attributes
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.supra import SupraBlocks
from multiplexwalk.names import Names, as_list, is_among, locate, name_rank, require_known, union
from multiplexwalk.numerics.sparse import divide, relabel, without_diagonal
from multiplexwalk.omics.cohort import Tables, named_tables
from multiplexwalk.omics.covariates import Covariates
from multiplexwalk.omics.labels import Column
from multiplexwalk.omics.record import COLUMNS

if TYPE_CHECKING:
    from anndata import AnnData
    from mudata import MuData


class Multiplex(Graph, Mapping[str, Layer]):
    """Several networks over the same kind of node, which are matched by name.

    It is a mapping of names to layers that never changes: `mx["ppi"]` is a layer, and `len(mx)`
    counts the layers. A node need not be in all of them.

    Parameters
    ----------
    layers
        A `Layer` for each name. For tables of features, use `from_features`.
    coupling
        The rule for the links between layers. By default `IdentityCoupling`.
    attributes
        What is known of the nodes, as a table indexed by name. By default that of any multiplex
        from which the layers were taken.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> ppi, pathway = mw.Layer.from_edges([("A", "B")]), mw.Layer.from_edges([("B", "C")])
    >>> mw.Multiplex({"ppi": ppi, "pathway": pathway})
    <Multiplex: 3 nodes, 2 edges in 2 layers ('ppi', 'pathway'), IdentityCoupling()>
    """

    _GRAPH_CLASS = "Multiplex"

    def __init__(
        self,
        layers: Mapping[str, Layer],
        coupling: Coupling | None = None,
        *,
        attributes: pd.DataFrame | None = None,
    ) -> None:
        require_mapping(layers, "names to layers")
        for name, layer in layers.items():
            if not isinstance(layer, Layer):
                raise InputError(
                    f"layer {name!r} is a {type(layer).__name__}, not a Layer. "
                    "For tables of features, use Multiplex.from_features."
                )
        if not isinstance(coupling, Coupling | None):
            raise InputError(
                f"coupling must be IdentityCoupling() or NeighborCoupling(); found {coupling!r}."
            )
        self._coupling = coupling or IdentityCoupling()
        self._nodes = union(layer.nodes for layer in layers.values())
        require_unique(self._nodes, "node names")
        if attributes is None:
            attributes = _inherited_attributes(layers.values())
        self._attributes = None if attributes is None else table_over(attributes, self._nodes)
        self._layers = {name: _sharing(own, self._attributes) for name, own in layers.items()}

    @classmethod
    def from_features(
        cls,
        tables: Tables,
        *,
        coupling: Coupling | None = None,
        complete_cases: bool = False,
        data_type: PerLayer[str | None] = None,
        batch: PerLayer[Covariates | None] = None,
        adjust: PerLayer[Covariates | None] = None,
        max_missing: PerLayer[float | None] = None,
        n_components: PerLayer[int | Literal["auto"] | None] = "auto",
        n_neighbors: PerLayer[int | Literal["auto"] | None] = "auto",
        metric: PerLayer[str | None] = None,
        kernel: PerLayer[str | None] = None,
        mutual: PerLayer[bool] = False,
        bandwidth: PerLayer[float | None] = None,
        scale_neighbors: PerLayer[int | None] = None,
        search: PerLayer[str] = "auto",
        n_jobs: int | None = None,
    ) -> Self:
        """Prepare each omics table as its assay asks, and link its similar samples in a layer.

        A table is put on its proper scale, its gaps are filled, batches and covariates are taken
        out, and it is reduced to the principal components that stand above its noise.

        Each option from `data_type` to `search` is one value for all layers, or a mapping by layer
        name. A layer that the mapping leaves out gets the default.

        Parameters
        ----------
        tables
            A `Cohort`, or a mapping of layer names to tables with samples in rows. A `Preprocessed`
            table is not preprocessed again, and takes neither `data_type` nor `max_missing`.
        coupling
            The rule for the links between layers. By default `IdentityCoupling`.
        complete_cases
            Keep only the samples that have every layer. Otherwise each sample is kept in the layers
            that it has.
        data_type
            The kind of assay, by default judged from the values. "counts", "intensities" and
            "composition" are divided by each sample's depth and logged. "peaks", as of single-cell
            ATAC, become square roots of shares. "continuous", "methylation", "binary" and "mixed"
            keep their scale. "components" are used as they are.
        batch
            Each sample's batch, as a Series by sample id, or a DataFrame for several kinds of
            batch. The differences between the batches' means are taken out of every feature.
        adjust
            Covariates to take out of every feature by regression, as a Series or DataFrame by
            sample id. A column of text counts as categories.
        max_missing
            Samples and features with a larger share of missing values are dropped. By default 0.8
            for samples and 0.6 for features, or 0.2 where `preprocess` is used.
        n_components
            How many principal components stand in for the features. "auto" takes 10 to 50. None
            uses the features, as `preprocess` scales them.
        n_neighbors
            How many others each sample chooses, or None for every pair. "auto" is the square root
            of the number of samples, and at most 20.
        metric
            Any distance of `Layer.from_features`, which is then measured on the features as
            `preprocess` scales them. By default the "anchored_cosine" of the components.
        kernel
            Any kernel of `Layer.from_features`. By default "mutual_rank", or "scale_free" if
            `bandwidth` or `scale_neighbors` is given or `n_neighbors` is None.
        mutual
            Keep only the links that both ends chose.
        bandwidth, scale_neighbors
            The width of a kernel of distances, as in `Layer.from_features`. By default 0.5 and 20.
        search
            "exact", "approximate", or "auto", which is approximate only above 50,000 samples.
        n_jobs
            The number of threads. None takes every core, or what an enclosing call allows.

        Returns
        -------
        Multiplex
            A layer for each table. `record` lists what preprocessing did, and each layer's `info`
            holds the settings that were chosen.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> cohort = mw.datasets.planted_groups(n_samples=64)
        >>> mx = mw.Multiplex.from_features(cohort, n_neighbors={"layer3": 5})
        >>> {name: layer.info["n_neighbors"] for name, layer in mx.items()}
        {'layer1': 8, 'layer2': 8, 'layer3': 5}
        """
        options = LayerOptions(
            data_type,
            batch,
            adjust,
            max_missing,
            n_components,
            n_neighbors,
            metric,
            kernel,
            mutual,
            bandwidth,
            scale_neighbors,
            search,
        )
        prepared = prepare_tables(named_tables(tables), complete_cases, options, n_jobs)
        layers = omics_layers(prepared, options, n_jobs)
        multiplex = cls({name: Layer(**vars(parts)) for name, parts in layers.items()}, coupling)
        require_shared_nodes(multiplex)
        return multiplex

    @classmethod
    def from_mudata(
        cls,
        data: "MuData | Mapping[str, AnnData]",
        *,
        use: str | Mapping[str, str] | None = None,
        coupling: Coupling | None = None,
        complete_cases: bool = False,
        data_type: PerLayer[str | None] = None,
        batch: PerLayer[Covariates | None] = None,
        adjust: PerLayer[Covariates | None] = None,
        max_missing: PerLayer[float | None] = None,
        n_components: PerLayer[int | Literal["auto"] | None] = "auto",
        n_neighbors: PerLayer[int | Literal["auto"] | None] = "auto",
        metric: PerLayer[str | None] = None,
        kernel: PerLayer[str | None] = None,
        mutual: PerLayer[bool] = False,
        bandwidth: PerLayer[float | None] = None,
        scale_neighbors: PerLayer[int | None] = None,
        search: PerLayer[str] = "auto",
        n_jobs: int | None = None,
    ) -> Self:
        """Preprocess each modality of a MuData, and build a layer that links its similar cells.

        Each option from `data_type` to `search` is one value, or a mapping by modality.

        Parameters
        ----------
        data
            A MuData, or a mapping of names to AnnData.
        use
            The entry of `layers` or `obsm` to read, such as "X_pca": one name for all modalities,
            or a mapping by modality. By default `X`. An entry of `obsm` whose name starts with `X_`
            holds components, which are used as they are.
        coupling
            The rule for the links between layers. By default `IdentityCoupling`.
        complete_cases
            Keep only the observations that are in every modality.
        data_type, batch, adjust, max_missing, n_components
            How each table is prepared, as in `Multiplex.from_features`.
        n_neighbors, mutual, search
            Which pairs are linked, as in `Multiplex.from_features`.
        metric, kernel, bandwidth, scale_neighbors
            How distances are measured and become weights, as in `Multiplex.from_features`.
        n_jobs
            The number of threads. None takes every core, or what an enclosing call allows.

        Returns
        -------
        Multiplex
            A layer for each modality, with that modality's `obs` as its attributes. The MuData's
            own `obs` becomes the attributes of the multiplex.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> from anndata import AnnData  # doctest: +SKIP
        >>> rna, protein = mw.datasets.planted_groups(60, widths=(100, 30)).tables.values()
        >>> cells = {"rna": AnnData(rna), "protein": AnnData(protein)}  # doctest: +SKIP
        >>> list(mw.Multiplex.from_mudata(cells))  # doctest: +SKIP
        ['rna', 'protein']
        """
        from multiplexwalk.convert.single_cell import data_types, modalities_of, modality_tables

        modalities = modalities_of(data)
        built = cls.from_features(
            modality_tables(modalities, use),
            complete_cases=complete_cases,
            data_type=data_types(modalities, use, data_type),
            batch=batch,
            adjust=adjust,
            max_missing=max_missing,
            n_components=n_components,
            n_neighbors=n_neighbors,
            metric=metric,
            kernel=kernel,
            mutual=mutual,
            bandwidth=bandwidth,
            scale_neighbors=scale_neighbors,
            search=search,
            n_jobs=n_jobs,
        )
        layers = {name: own.with_attributes(modalities[name].obs) for name, own in built.items()}
        return cls(layers, coupling, attributes=getattr(data, "obs", None))

    @property
    def nodes(self) -> pd.Index:
        """Every node of any layer, in order of first appearance."""
        return self._nodes.view()

    @property
    def coupling(self) -> Coupling:
        """The rule for the links between layers."""
        return self._coupling

    @property
    def presence(self) -> pd.DataFrame:
        """Nodes by layers: whether the layer has the node."""
        return pd.DataFrame(self._is_present.T, self.nodes, list(self), copy=True)

    @property
    def attributes(self) -> pd.DataFrame:
        """A copy of what is known of each node, apart from what single layers hold."""
        return attribute_table(self._attributes, self._nodes)

    @property
    def record(self) -> pd.DataFrame:
        """Each sample and feature that preprocessing dropped or filled, by layer, and why."""
        rows = [(name, *row) for name, layer in self.items() for row in layer.record.to_numpy()]
        return pd.DataFrame(rows, columns=["layer", *COLUMNS], dtype=object)

    @property
    def index(self) -> pd.MultiIndex:
        """The (layer, node) of each row and column of `supra_adjacency`."""
        codes = np.divmod(np.arange(len(self) * len(self._nodes)), len(self._nodes))
        return pd.MultiIndex([list(self), self._nodes], codes, names=["layer", "node"])

    @property
    def supra_adjacency(self) -> sparse.csr_array:
        """The layers on the diagonal and the coupling off it. An absent copy has no edges."""
        return matrices.read_only(self._supra_adjacency)

    @cached_property
    def _supra_adjacency(self) -> sparse.csr_array:
        return matrices.canonical(supra_blocks(self).matrix())

    @cached_property
    def _positions(self) -> list[np.ndarray]:
        """For each layer, where its nodes stand among all."""
        nodes, in_order = self._nodes, np.arange(len(self._nodes))
        return [
            in_order if own.nodes.equals(nodes) else nodes.get_indexer(own.nodes)
            for own in self.values()
        ]

    @cached_property
    def _is_present(self) -> np.ndarray:
        n = len(self._nodes)
        return np.array([np.bincount(own, minlength=n) > 0 for own in self._positions])

    def block(self, source: str, target: str) -> sparse.csr_array:
        """Give one block of the supra-adjacency.

        Parameters
        ----------
        source, target
            The names of the layer that the edges leave and of the one that they enter. The same
            name twice gives that layer's own edges, and two names give the coupling.

        Returns
        -------
        scipy.sparse.csr_array
            A row and a column for each of `nodes`.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi, pathway = mw.Layer.from_edges([("A", "B")]), mw.Layer.from_edges([("B", "C")])
        >>> mx = mw.Multiplex({"ppi": ppi, "pathway": pathway})
        >>> mx.block("ppi", "pathway").toarray().tolist()
        [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.0]]
        """
        row, column = self._locate([source, target])
        if row == column:
            return self[source].aligned(self._nodes)
        return matrices.canonical(supra_blocks(self).block(row, column))

    def summary(self) -> pd.DataFrame:
        """Count the nodes, edges and components of each layer.

        Returns
        -------
        pandas.DataFrame
            A row for each layer, with the entries of `Layer.summary` as its columns.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("A", "B"), ("B", "C")])
        >>> mx = mw.Multiplex({"ppi": ppi, "pathway": mw.Layer.from_edges([("A", "B")])})
        >>> mx.summary()["edges"].to_dict()
        {'ppi': 2, 'pathway': 1}
        """
        rows = [layer.summary().to_dict() for layer in self.values()]
        return pd.DataFrame(rows, pd.Index(list(self), name="layer"))

    def overlap(self) -> pd.DataFrame:
        """Measure how far each pair of layers has the same edges.

        Returns
        -------
        pandas.DataFrame
            Layers by layers: of the edges in either, the share that is in both (the Jaccard index).
            Weights and self-loops do not count.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("A", "B"), ("B", "C")])
        >>> mw.Multiplex({"ppi": ppi, "pathway": mw.Layer.from_edges([("A", "B")])}).overlap()
                 ppi  pathway
        ppi      1.0      0.5
        pathway  0.5      1.0
        """
        links = [without_diagonal(self.block(name, name)) > 0 for name in self]
        sizes, both = np.array([layer.nnz for layer in links]), shared_entries(links)
        first, second = np.triu_indices(len(self), 1)
        shares = np.eye(len(self))
        either = np.maximum(sizes[first] + sizes[second] - both, 1)
        shares[first, second] = shares[second, first] = both / either
        return pd.DataFrame(shares, list(self), list(self))

    def agreement(self) -> pd.DataFrame:
        """Test whether each pair of layers shares more edges than shuffled names would give.

        A pair is compared on the nodes that both have, and a dense layer by its strongest edges.

        Returns
        -------
        pandas.DataFrame
            A row for each `layer` and `other`, with the `samples` that both have, their
            `shared_edges`, and the number `expected` by chance. `fold` is shared over expected, and
            `z` the excess in standard deviations. `broad_z` is the same for the likeness of the
            layers' leading eigenvectors, and is missing for fewer than 64 samples.

        References
        ----------
        Mantel (1967), for the mean and the deviation over all shuffles.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> mx = mw.Multiplex.from_features(mw.datasets.planted_groups(80, widths=(50, 50)))
        >>> pair = mx.agreement().iloc[0]
        >>> pair["layer"], pair["other"], bool(pair["z"] > 3)
        ('layer1', 'layer2', True)
        """
        return pair_table(
            {name: layer_spectrum(layer, self._nodes) for name, layer in self.items()}
        )

    def neighbors(self, node: Hashable) -> pd.DataFrame:
        """List the edges from one node to the others, in every layer.

        Parameters
        ----------
        node
            The name of the node.

        Returns
        -------
        pandas.DataFrame
            Neighbours by layers: the weight of each edge, or 0. The largest total comes first.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2", 0.9), ("TP53", "ATM", 0.4)])
        >>> pathway = mw.Layer.from_edges([("TP53", "MDM2")])
        >>> mw.Multiplex({"ppi": ppi, "pathway": pathway}).neighbors("TP53")
              ppi  pathway
        MDM2  0.9      1.0
        ATM   0.4      0.0
        """
        locate([node], self._nodes)
        weights = {name: layer.neighbors(node) for name, layer in self.items() if node in layer}
        table = pd.DataFrame(weights).reindex(columns=list(self)).fillna(0.0)
        return table.iloc[np.lexsort((name_rank(table.index), -table.sum(axis=1)))]

    def node_table(self) -> pd.DataFrame:
        """Describe each node, over all layers and in each. Self-loops do not count.

        Returns
        -------
        pandas.DataFrame
            By node: the number of `layers` that have it, its `degree`, its `strength` (the sum of
            its weights), and its `participation`, which is 0 if all of its edges are in one layer
            and 1 if they are evenly spread. Each layer's degree and strength follow, under names
            such as `degree_ppi`, and then the attributes.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi, pathway = mw.Layer.from_edges([("A", "B")]), mw.Layer.from_edges([("B", "C")])
        >>> table = mw.Multiplex({"ppi": ppi, "pathway": pathway}).node_table()
        >>> table[["layers", "degree", "participation", "degree_ppi"]]
           layers  degree  participation  degree_ppi
        A       1       1            0.0           1
        B       2       2            1.0           1
        C       1       1            0.0           0
        """
        links = [without_diagonal(self.block(name, name)) for name in self]
        degrees = np.array([np.diff(matrix.indptr) for matrix in links])
        strengths = np.array([matrix.sum(axis=1) for matrix in links])
        shares = divide(degrees, degrees.sum(axis=0))
        spread = (shares * (1 - shares)).sum(axis=0)
        columns = {
            "layers": self._is_present.sum(axis=0),
            "degree": degrees.sum(axis=0),
            "strength": strengths.sum(axis=0),
            "participation": spread * len(self) / max(len(self) - 1, 1),
        }
        for measure, values in (("degree", degrees), ("strength", strengths)):
            columns |= {f"{measure}_{name}": row for name, row in zip(self, values, strict=True)}
        return beside_attributes(pd.DataFrame(columns, self.nodes), self.attributes)

    def edge_table(self) -> pd.DataFrame:
        """List the edges within the layers, without the coupling.

        Returns
        -------
        pandas.DataFrame
            The columns `source`, `target`, `weight` and `layer`, then the edges' attributes. An
            undirected edge appears once.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi, pathway = mw.Layer.from_edges([("A", "B")]), mw.Layer.from_edges([("B", "C")])
        >>> mw.Multiplex({"ppi": ppi, "pathway": pathway}).edge_table()
          source target  weight    layer
        0      A      B     1.0      ppi
        1      B      C     1.0  pathway
        """
        return stacked([layer._edge_table(layer=name) for name, layer in self.items()])

    def with_layers(self, layers: Mapping[str, Layer] | None = None, /, **named: Layer) -> Self:
        """Add layers, or replace those of the same name.

        Parameters
        ----------
        layers
            A Layer for each name, for names that are no Python words.
        **named
            Further layers, such as `muscle=layer`.

        Returns
        -------
        Multiplex
            With the same coupling and node attributes. New layers come last.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> mx = mw.Multiplex({"ppi": mw.Layer.from_edges([("A", "B")])})
        >>> list(mx.with_layers(pathway=mw.Layer.from_edges([("B", "C")])))
        ['ppi', 'pathway']
        """
        if not isinstance(layers, Mapping | None):
            raise InputError("a layer needs a name, as in with_layers(muscle=layer).")
        return self._with({**self._layers, **(layers or {}), **named})

    def rename_layers(self, mapping: Mapping[str, str]) -> Self:
        """Give layers other names.

        Parameters
        ----------
        mapping
            New names by old name. A layer that it leaves out keeps its name.

        Returns
        -------
        Multiplex
            The same layers, in the same order.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> list(mw.datasets.simulated_genes().genes.rename_layers({"ppi": "binding"}))
        ['binding', 'pathway', 'coexpression']
        """
        require_type(mapping, Mapping, "a mapping of old names to new")
        require_known("the mapping", mapping, self, "layers")
        names = [mapping.get(name, name) for name in self]
        require_unique(pd.Index(names, tupleize_cols=False), "layer names")
        return self._with(dict(zip(names, self.values(), strict=True)))

    def select(self, *names: str | Iterable[str]) -> Self:
        """Keep only some layers.

        Parameters
        ----------
        *names
            The layers to keep, one by one or as a list.

        Returns
        -------
        Multiplex
            Those layers, in the order given, and the nodes that they have.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> list(mw.datasets.simulated_genes().genes.select("pathway", "ppi"))
        ['pathway', 'ppi']
        """
        return self._with({name: self._layers[name] for name in self._names(names)})

    def drop(self, *names: str | Iterable[str]) -> Self:
        """Leave out some layers.

        Parameters
        ----------
        *names
            The layers to leave out, one by one or as a list.

        Returns
        -------
        Multiplex
            The other layers, and the nodes that they have.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> list(mw.datasets.simulated_genes().genes.drop("coexpression"))
        ['ppi', 'pathway']
        """
        dropped = self._names(names)
        return self._with({name: layer for name, layer in self.items() if name not in dropped})

    def subgraph(self, nodes: Names) -> Self:
        """Keep some nodes and the edges among them, in every layer.

        Parameters
        ----------
        nodes
            One name or several, each of which must be in some layer.

        Returns
        -------
        Multiplex
            The same layers, each with those of the nodes that it has.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi, pathway = mw.Layer.from_edges([("A", "B")]), mw.Layer.from_edges([("B", "C")])
        >>> part = mw.Multiplex({"ppi": ppi, "pathway": pathway}).subgraph(["A", "B"])
        >>> {name: layer.nodes.tolist() for name, layer in part.items()}
        {'ppi': ['A', 'B'], 'pathway': ['B']}
        """
        kept = self._nodes[locate(as_list(nodes), self._nodes)]
        return self._map(lambda layer: layer.subgraph(kept[is_among(kept, layer.nodes)]))

    def neighborhood(self, nodes: Names, *, steps: int = 1) -> Self:
        """Keep the part of the multiplex that lies around some nodes.

        Parameters
        ----------
        nodes
            One name or several.
        steps
            How many edges away a node may be. Each step may be in any layer and either direction.

        Returns
        -------
        Multiplex
            The nodes within reach, and all the edges among them.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("A", "B"), ("C", "D")])
        >>> mx = mw.Multiplex({"ppi": ppi, "pathway": mw.Layer.from_edges([("B", "C")])})
        >>> mx.neighborhood("A", steps=2).nodes.tolist()
        ['A', 'B', 'C']
        """
        joined = Layer(self._aggregated("count"), self._nodes, directed=True)
        return self.subgraph(joined.neighborhood(nodes, steps=steps).nodes)

    def prune(self, n_neighbors: int, *, mutual: bool = False) -> Self:
        """Keep only each node's strongest edges, in every layer.

        Parameters
        ----------
        n_neighbors
            How many edges each node chooses in each layer. Ties go by lot, the same in every run.
        mutual
            Keep an edge only if both ends chose it. Otherwise one end is enough.

        Returns
        -------
        Multiplex
            The same layers and nodes, with the chosen edges and no self-loops.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> triangle = mw.Layer.from_edges([("A", "B", 3), ("B", "C", 2), ("A", "C", 1)])
        >>> mw.Multiplex({"ppi": triangle}).prune(1).edge_table()["weight"].tolist()
        [3.0, 2.0]
        """
        return self._map(lambda layer: layer.prune(n_neighbors, mutual=mutual))

    def aggregate(self, how: str = "sum") -> Layer:
        """Merge the layers into one.

        Parameters
        ----------
        how
            What an edge weighs: the "sum", "mean" or "max" of its weights, or the "count" of the
            layers that have it. In the mean, a layer that lacks the edge counts as 0.

        Returns
        -------
        Layer
            All the nodes, with the attributes of the multiplex. It is directed if any layer is. An
            edge has each attribute from the layer in which it is strongest.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("TP53", "MDM2", 0.9), ("TP53", "ATM", 0.4)])
        >>> mx = mw.Multiplex({"ppi": ppi, "pathway": mw.Layer.from_edges([("TP53", "MDM2")])})
        >>> mx.aggregate("count").neighbors("TP53").to_dict()
        {'MDM2': 2.0, 'ATM': 1.0}
        """
        require_choice("how", how, ("sum", "mean", "max", "count"))
        directed = any(layer.directed for layer in self.values())
        total = matrices.canonical(self._aggregated(how))
        known = aggregated_attributes(self._parts().kinds[None], total, directed)
        attributes = self._attributes
        return Layer(
            total, self._nodes, directed=directed, attributes=attributes, edge_attributes=known
        )

    def _aggregated(self, how: str) -> sparse.csr_array:
        total = sparse.csr_array((len(self._nodes),) * 2)
        for name in self:
            block = self.block(name, name)
            total = (
                total.maximum(block)
                if how == "max"
                else total + (block > 0 if how == "count" else block)
            )
        return total / len(self) if how == "mean" else total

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
        Multiplex
            The same network with the attributes. They belong to it, and not to its single layers,
            unless they are indexed by `layer` and `node`, as results for copies are.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> cohort = mw.datasets.planted_groups(n_samples=40, n_groups=2)
        >>> mx = mw.Multiplex.from_features(cohort).with_attributes(subtype=cohort.labels)
        >>> mx.attributes.groupby("subtype").size().to_dict()
        {1: 20, 2: 20}
        """
        layers = dict(self._layers)
        of_copies = [pd.DataFrame(table)] if _is_by_copy(table) else []
        of_copies += [pd.DataFrame({n: own}) for n, own in columns.items() if _is_by_copy(own)]
        for addition in of_copies:
            for name, rows in addition.groupby(level="layer", sort=False):
                self._locate([name])
                with about(f"layer {name!r}"):
                    layers[name] = layers[name].with_attributes(rows.droplevel("layer"))
        of_nodes = {name: own for name, own in columns.items() if not _is_by_copy(own)}
        attributes = attach(self.attributes, None if _is_by_copy(table) else table, of_nodes)
        return type(self)(layers, self._coupling, attributes=attributes)

    def _parts(self, n_neighbors: KeptEdges = None) -> GraphParts:
        layers = {name: layer._layer_parts(n_neighbors) for name, layer in self.items()}
        coupling = type(self._coupling).__name__, asdict(self._coupling)
        parts = MultiplexParts(layers, self._attributes, coupling, self._coupling_blocks)
        return GraphParts(self._GRAPH_CLASS, {None: parts})

    def _coupling_blocks(self) -> Iterator[tuple[str, str, sparse.csr_array, sparse.csr_array]]:
        blocks = supra_blocks(self)
        for (i, first), (j, second) in combinations(enumerate(self), 2):
            forth, back = (matrices.canonical(blocks.block(*ends)) for ends in ((i, j), (j, i)))
            yield first, second, forth, back

    @classmethod
    def _from_parts(cls, parts: GraphParts) -> Self:
        own = parts.kinds[None]
        layers = {name: Layer(**vars(layer)) for name, layer in own.layers.items()}
        return cls(layers, coupling_named(*own.coupling), attributes=own.attributes)

    def _with(self, layers: Mapping[str, Layer]) -> Self:
        return type(self)(layers, self._coupling, attributes=self._attributes)

    def _map(self, change: Callable[[Layer], Layer]) -> Self:
        return self._with({name: change(layer) for name, layer in self.items()})

    def _locate(self, names: list[str]) -> np.ndarray:
        return locate(names, pd.Index(list(self)), "layer")

    def _names(self, arguments: tuple[str | Iterable[str], ...]) -> list[str]:
        """Checked layer names, given one by one or as a list."""
        names = [name for argument in arguments for name in as_list(argument)]
        self._locate(names)
        return names

    def __getitem__(self, name: str) -> Layer:
        if name not in self._layers:
            raise KeyError(f"no layer is called {name!r}; there are {preview(self, 20)}")
        return self._layers[name]

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __len__(self) -> int:
        return len(self._layers)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Multiplex):
            return NotImplemented
        return (
            self._coupling == other._coupling
            and self._layers == other._layers
            and same_attributes(self.attributes, other.attributes)
        )

    def __hash__(self) -> int:
        return hash(frozenset(self._layers.items()))

    def _headline(self) -> str:
        edges = counted(sum(layer.n_edges for layer in self.values()), "edge")
        layers = f"{counted(len(self), 'layer')} ({preview(self)})"
        return f"{counted(len(self._nodes), 'node')}, {edges} in {layers}, {self._coupling}"

    def _overview(self) -> pd.DataFrame:
        return pd.DataFrame([layer._sizes() for layer in self.values()], list(self))


def _is_by_copy(values: object) -> bool:
    return isinstance(values, pd.Series | pd.DataFrame) and values.index.names == ["layer", "node"]


def _sharing(layer: Layer, attributes: pd.DataFrame | None) -> Layer:
    """The layer, with a note of its multiplex's attributes so that `{**mx}` does not lose them."""
    attributes = attributes if attributes is not None and attributes.shape[1] else None
    if attributes is not layer._shared_attributes:
        layer = copy(layer)
        layer._shared_attributes = attributes
    return layer


def _inherited_attributes(layers: Iterable[Layer]) -> pd.DataFrame | None:
    shared = (layer._shared_attributes for layer in layers)
    tables = {id(table): table for table in shared if table is not None}
    return reduce(pd.DataFrame.combine_first, tables.values()) if tables else None


def aligned_layers(multiplex: Multiplex) -> list[sparse.csr_array]:
    """Each layer's adjacency over all the nodes."""
    layers = zip(multiplex.values(), multiplex._positions, strict=True)
    return [relabel(own.adjacency, positions, len(multiplex.nodes)) for own, positions in layers]


def supra_blocks(multiplex: Multiplex, within: list[sparse.csr_array] | None = None) -> SupraBlocks:
    """The blocks of `multiplex.supra_adjacency`, which every walk starts from.

    `within` are the layers over all its nodes, if the caller has them already.
    """
    nodes, is_present = multiplex.nodes, multiplex._is_present
    within = within or aligned_layers(multiplex)
    has_ties = isinstance(multiplex.coupling, NeighborCoupling)
    tie_rank = name_rank(nodes) if has_ties else np.arange(len(nodes))
    across = [multiplex.coupling.links(adjacency, tie_rank) for adjacency in within]
    return SupraBlocks(within, across, leaving=is_present, entering=is_present)


def require_shared_nodes(multiplex: Multiplex) -> None:
    """Refuse layers that no shared node joins to the rest, as mismatched ids cause."""
    is_present = multiplex._is_present
    shares = is_present.astype(np.float32) @ is_present.T > 0
    is_joined = np.linalg.matrix_power(shares, len(multiplex))[0]
    if not is_joined.all():
        first, apart = (list(multiplex)[i] for i in (0, is_joined.argmin()))
        raise InputError(
            f"layers {first!r} and {apart!r} have no samples in common: one has "
            f"{preview(multiplex[first].nodes, 3)}, the other "
            f"{preview(multiplex[apart].nodes, 3)}. "
            "Samples must be the rows, with the same ids in every layer."
        )
