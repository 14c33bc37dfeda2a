"""Analysing a graph. Each peer gets its own kind of graph ready-made, and we get a Multiplex."""

from functools import cache, partial

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import multiplexwalk as mw
from multiplexwalk.analysis.layers import Layers
from tests.benchmarks.bench_walk import real_genes
from tests.benchmarks.harness import Contest, Peer, benchmark

N_SOURCES = 128


@cache
def tenfold_genes():
    """Ten copies of the real multiplex, with a tenth of the edges leading to another copy."""
    rng, genes, layers = np.random.default_rng(0), real_genes(), {}
    n = len(genes.nodes)
    for name in genes:
        source, target = (np.tile(end, 10) for end in sparse.triu(genes.block(name, name)).coords)
        home = np.repeat(np.arange(10), len(source) // 10)
        away = np.where(rng.random(len(home)) < 0.1, rng.integers(10, size=len(home)), home)
        edges = pd.DataFrame({"source": source + n * home, "target": target + n * away})
        layers[name] = mw.Layer.from_edges(edges).relabel(lambda number: f"g{number}")
    return mw.Multiplex(layers)


def at_both_sizes(name):
    """Register `prepare(genes, is_real)`. Only the real size is small enough for every peer."""

    def register(prepare):
        benchmark("analysis", name)(lambda folder: prepare(real_genes(), True))
        benchmark("tenfold", f"{name}, tenfold")(lambda folder: prepare(tenfold_genes(), False))

    return register


def as_igraph(matrix):
    return igraph.Graph(matrix.shape[0], np.column_stack(sparse.triu(matrix).coords))


def as_networkx(matrix):
    graph = nx.empty_graph(matrix.shape[0])
    graph.add_edges_from(np.column_stack(sparse.triu(matrix).coords).tolist())
    return graph


def flat(genes):
    """All the layers as one, without weights or loops."""
    edges = genes.aggregate("max").adjacency
    return mw.Layer(edges - sparse.diags_array(edges.diagonal()), genes.nodes)


def values(answer):
    return np.array(list(answer.values()) if isinstance(answer, dict) else answer, dtype=float)


def proportional(ours, theirs):
    ours, theirs = values(ours), np.nan_to_num(values(theirs))
    np.testing.assert_allclose(ours / ours.max(), theirs / theirs.max(), atol=1e-5)
    return "Same scores"


def on_the_supra_graph(measure, by_igraph, by_networkx):
    @at_both_sizes(f"`centrality`, {measure}")
    def prepare(genes, is_real):
        genes = genes.filter_edges("source != target")
        supra = Layers.of(genes).supra(1)
        attenuation = mw.centrality(genes, measure).attrs.get("attenuation")
        peers = [Peer("igraph", partial(by_igraph, as_igraph(supra)))] if by_igraph else []
        if is_real:
            peers.append(Peer("networkx", partial(by_networkx, as_networkx(supra), attenuation)))
        check = proportional if peers else lambda ours: ""
        return Contest(lambda: mw.centrality(genes, measure, copies=True), peers, check, True)


on_the_supra_graph(
    "pagerank", igraph.Graph.pagerank, lambda g, _: nx.pagerank(g, tol=1e-13, max_iter=999)
)
on_the_supra_graph(
    "eigenvector",
    lambda g: g.eigenvector_centrality(),
    lambda g, _: nx.eigenvector_centrality(g, 999, 1e-10),
)
on_the_supra_graph("katz", None, lambda g, alpha: nx.katz_centrality(g, alpha, tol=1e-8))


@at_both_sizes("`centrality`, core")
def core(genes, is_real):
    layer = flat(genes)
    peers = [Peer("igraph", as_igraph(layer.adjacency).coreness)]
    if is_real:
        peers.append(Peer("networkx", partial(nx.core_number, as_networkx(layer.adjacency))))
    return Contest(lambda: mw.centrality(layer, "core"), peers, proportional, True)


@at_both_sizes("`centrality`, clustering")
def clustering(genes, is_real):
    layer = flat(genes)
    peers = [Peer("igraph", as_igraph(layer.adjacency).transitivity_local_undirected)]
    if is_real:
        peers.append(Peer("networkx", partial(nx.clustering, as_networkx(layer.adjacency))))
    return Contest(lambda: mw.centrality(layer, "clustering"), peers, proportional, True)


@benchmark("analysis", "`centrality`, clustering across layers")
def multiplex_clustering(folder):
    genes = real_genes().filter_edges("source != target")
    some, edges = genes.nodes[::1000], genes.edge_table().to_numpy().tolist()

    @cache
    def network():
        import pymnet

        theirs = pymnet.MultiplexNetwork(couplings="categorical", fullyInterconnected=False)
        for name, layer in genes.items():
            theirs.add_layer(name)
            for node in layer.nodes:
                theirs.add_node(node, layer=name)
        for a, b, _, name in edges:
            theirs[a, b, name] = 1
        return theirs

    def by_pymnet(theirs):
        import pymnet

        return [pymnet.sncc_aw(theirs, node) for node in some]

    peer = Peer("pymnet", partial(by_pymnet, network()), round(len(genes.nodes) / len(some)))
    return Contest(
        lambda: mw.centrality(genes, "clustering"), [peer], lambda a, b: proportional(a[some], b)
    )


@at_both_sizes(f"`centrality`, betweenness from {N_SOURCES} sources")
def betweenness(genes, is_real):
    layer = flat(genes)
    sources = (
        np.random.default_rng(0).permutation(Layers.of(layer).content_order())[:N_SOURCES].tolist()
    )
    everyone, others = range(len(layer)), ~np.isin(np.arange(len(layer)), sources)
    peers = [
        Peer(
            "igraph",
            partial(as_igraph(layer.adjacency).betweenness, sources=sources, targets=everyone),
        )
    ]
    if is_real:
        graph = as_networkx(layer.adjacency)
        peers.append(
            Peer("networkx", partial(nx.betweenness_centrality, graph, k=N_SOURCES // 8, seed=0), 8)
        )

    def check(ours, theirs):
        return (
            "Other sources"
            if isinstance(theirs, dict)
            else proportional(ours[others], values(theirs)[others])
        )

    return Contest(
        lambda: mw.centrality(layer, "betweenness", n_sources=N_SOURCES), peers, check, True
    )


@benchmark("analysis", "`centrality`, betweenness across layers, exact")
def exact_betweenness(folder):
    genes = real_genes()
    return Contest(lambda: mw.centrality(genes, "betweenness"))


def closeness_contest(genes, n_sources):
    layer = flat(genes)
    layer = layer.subgraph(layer.nodes[layer.node_table()["component"] == 1])
    some = list(range(0, len(layer), len(layer) // 100))[:100]
    n_searches = n_sources or len(layer)
    peers = [
        Peer("igraph", partial(as_igraph(layer.adjacency).closeness, some), round(n_searches / 100))
    ]
    if not n_sources:
        graph = as_networkx(layer.adjacency)
        job = lambda: [nx.closeness_centrality(graph, node) for node in some]  # noqa: E731
        peers.append(Peer("networkx", job, round(n_searches / 100)))

    def check(ours, theirs):
        np.testing.assert_allclose(ours.iloc[some], theirs, rtol=0.03 if n_sources else 1e-9)
        return "As many searches; scores within 3%" if n_sources else "Same scores"

    return Contest(
        lambda: mw.centrality(layer, "closeness", n_sources=n_sources), peers, check, True
    )


benchmark("analysis", "`centrality`, closeness")(lambda _: closeness_contest(real_genes(), None))
benchmark("tenfold", "`centrality`, closeness from 1,000 sources, tenfold")(
    lambda _: closeness_contest(tenfold_genes(), 1000)
)


@at_both_sizes("`communities`, one layer")
def communities_of_a_layer(genes, is_real):
    layer = flat(genes)
    graph = as_igraph(layer.adjacency)
    peers = [
        Peer("igraph's Leiden, two passes", lambda: graph.community_leiden("modularity").membership)
    ]
    if is_real:
        plain = as_networkx(layer.adjacency)

        def louvain():
            groups = nx.community.louvain_communities(plain, seed=0)
            return (
                pd.Series({n: k for k, own in enumerate(groups) for n in own}).sort_index().tolist()
            )

        peers.append(Peer("networkx's Louvain", louvain))

    def check(ours, theirs):
        return f"Modularity {ours.modularity:.3f} ({graph.modularity(theirs):.3f})"

    return Contest(lambda: mw.communities(layer), peers, check, True)


@at_both_sizes("`communities`, three layers")
def communities_of_layers(genes, is_real):
    graphs = [as_igraph(genes.block(name, name)) for name in genes]

    def by_leidenalg():
        import leidenalg

        kind = leidenalg.RBConfigurationVertexPartition
        return leidenalg.find_partition_multiplex(graphs, kind, seed=0)[0]

    def check(ours, theirs):
        sizes = [graph.ecount() for graph in graphs]
        first, second = (
            np.average([graph.modularity(labels) for graph in graphs], weights=sizes)
            for labels in (ours.labels.tolist(), theirs)
        )
        return f"Modularity of nodes {first:.3f} ({second:.3f}); the peer has no copies"

    return Contest(lambda: mw.communities(genes), [Peer("leidenalg", by_leidenalg)], check)


@at_both_sizes("`rewire`")
def rewiring(genes, is_real):
    layer = flat(genes)
    graph, degrees = as_igraph(layer.adjacency), np.diff(layer.adjacency.indptr).tolist()

    def by_igraph():
        graph.rewire(layer.n_edges)
        return graph.degree()

    peers = [Peer("igraph", by_igraph, 10)]
    if is_real:
        plain = as_networkx(layer.adjacency)

        def by_networkx():
            nx.double_edge_swap(plain, layer.n_edges // 2, max_tries=10**9, seed=0)
            return [degree for _, degree in plain.degree]

        peers.append(Peer("networkx", by_networkx, 20))

    def check(ours, theirs):
        assert np.diff(ours.adjacency.indptr).tolist() == theirs == degrees
        return "Same degrees"

    return Contest(lambda: mw.rewire(layer), peers, check, True)


@at_both_sizes("`shortest_path`")
def path(genes, is_real):
    edges, ends = flat(genes).adjacency, (5, len(genes.nodes) // 2)
    peers = [Peer("igraph", partial(as_igraph(edges).get_shortest_path, *ends))]
    if is_real:
        peers.append(Peer("networkx", partial(nx.shortest_path, as_networkx(edges), *ends)))

    def check(ours, theirs):
        assert len(ours) == len(theirs) - 1
        return "Same length"

    return Contest(lambda: mw.shortest_path(genes, *genes.nodes[list(ends)]), peers, check, True)


@at_both_sizes("`reducibility`")
def reducibility(genes, is_real):
    return Contest(lambda: mw.reducibility(genes).distances)


@benchmark("analysis", "`Layer.from_correlation`, 20,000 genes of 300 samples")
def correlation(folder):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 20)) @ rng.normal(size=(20, 20_000)) + rng.normal(
        0, 4, (300, 20_000)
    )

    def by_numpy():
        sizes = np.abs(np.corrcoef(table.T, dtype=np.float32))
        return np.argpartition(sizes, -11, axis=1)[:, -11:]

    def check(ours, theirs):
        rows = np.arange(len(theirs)).repeat(11)
        assert (
            np.mean((ours.adjacency[rows, theirs.ravel()] > 0) | (rows == theirs.ravel())) > 0.9999
        )
        return "Same neighbours"

    return Contest(
        lambda: mw.Layer.from_correlation(table), [Peer("NumPy, all pairs", by_numpy)], check
    )


@benchmark("files", "Read `.mwz`, the real gene multiplex")
def read_archive(folder):
    genes = real_genes()
    genes.write(folder / "genes.mwz")
    graph = genes.to_igraph(view="merged")
    graph.write_picklez(str(folder / "genes.pickle.gz"))

    def check(ours, theirs):
        assert ours == genes
        assert len(ours.edge_table()) == theirs.ecount()
        return "Same edges"

    peer = Peer(
        "igraph's compressed pickle",
        partial(igraph.Graph.Read_Picklez, str(folder / "genes.pickle.gz")),
    )
    return Contest(lambda: mw.read_graph(folder / "genes.mwz"), [peer], check)
