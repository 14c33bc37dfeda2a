"""Writing, reading, converting and drawing graphs."""

import json
import warnings

import numpy as np
import pandas as pd
from scipy import sparse

import multiplexwalk as mw
from tests.benchmarks.harness import Contest, Skip, benchmark, command

EDGES = {"1,000 edges": 1_000, "20,000 edges": 20_000, "200,000 edges": 200_000}
MILLION = {"10,000 edges": 10_000, "100,000 edges": 100_000, "1 million edges": 1_000_000}
NODES = {"100 nodes": 100, "200 nodes": 200, "2,000 nodes": 2_000}


def network(n_edges, seed=0):
    """Ten edges a node, mostly within five subtypes."""
    random, n = np.random.default_rng(seed), n_edges // 10
    names = np.array([f"sample-{number:06}" for number in range(n)], dtype=object)
    source = np.repeat(np.arange(n), 10)
    target = (
        source + 5 * random.integers(1, n // 5, n_edges) + (random.random(n_edges) < 0.05)
    ) % n
    edges = {"source": names[source], "target": names[target], "weight": random.random(n_edges)}
    layer = mw.Layer.from_edges(pd.DataFrame(edges))
    return layer.with_attributes(subtype=pd.Series(np.arange(n) % 5 + 1, names))


def plain(layer):
    """The peers' graph: a weight on each edge and a subtype on each node, and nothing else."""
    import networkx as nx

    graph = nx.from_pandas_edgelist(layer.edge_table(), edge_attr="weight")
    nx.set_node_attributes(graph, layer.attributes["subtype"].to_dict(), "subtype")
    return graph


def plain_igraph(layer):
    import igraph

    nodes = layer.attributes.rename_axis("name").reset_index()
    return igraph.Graph.DataFrame(layer.edge_table(), False, nodes, use_vids=False)


def quietly(layer, path):
    def write():
        with warnings.catch_warnings(action="ignore", category=mw.DataWarning):
            layer.write(path)

    return write


@benchmark("write GraphML", peer="networkx", sizes=MILLION)
def write_graphml(size, folder):
    import networkx as nx

    layer, other = network(size), plain(network(part := min(size, 100_000)))
    peer = lambda: nx.write_graphml(other, folder / "peer.graphml")  # noqa: E731
    return Contest(quietly(layer, folder / "g.graphml"), peer, size / part)


BUILD_AND_WRITE = {
    "ours": "import multiplexwalk as mw; mw.Layer.from_adjacency(a, nodes=names).write(out)",
    "peer": (
        "import networkx as nx; a = sp.triu(a); g = nx.Graph(); "
        "g.add_weighted_edges_from((names[i], names[j], float(w)) "
        "for i, j, w in zip(a.row, a.col, a.data)); nx.write_graphml(g, out)"
    ),
}


@benchmark("matrix to GraphML, whole process", peer="networkx", sizes={"1 million edges": 10**6})
def write_graphml_process(size, folder):
    """Counts the memory that holds the graph too, which a job inside one process leaves out."""
    sparse.save_npz(folder / "a.npz", network(size).adjacency, compressed=False)
    start = (
        "import sys, scipy.sparse as sp; a, out = sp.load_npz(sys.argv[1]), sys.argv[2]; "
        "names = [f'sample-{i:06}' for i in range(a.shape[0])]; "
    )
    files = folder / "a.npz", folder / "g.graphml"
    return Contest(*(command("-c", start + job, *files) for job in BUILD_AND_WRITE.values()))


@benchmark("write GraphML, beside igraph", peer="igraph", sizes=MILLION)
def write_graphml_igraph(size, folder):
    other = plain_igraph(layer := network(size))
    return Contest(
        quietly(layer, folder / "g.graphml"), lambda: other.write_graphml(str(folder / "p.graphml"))
    )


@benchmark("read GraphML", peer="igraph", sizes=EDGES)
def read_graphml(size, folder):
    import igraph

    network(size).write(path := folder / "g.graphml")
    return Contest(lambda: mw.read_graph(path), lambda: igraph.Graph.Read_GraphML(str(path)))


@benchmark("write an edge table", peer="pandas", sizes=EDGES)
def write_edges(size, folder):
    table = (layer := network(size)).edge_table()
    return Contest(
        quietly(layer, folder / "g.tsv"),
        lambda: table.to_csv(folder / "p.tsv", sep="\t", index=False),
    )


@benchmark("write CX2 with a layout", peer="igraph's layout and ndex2", sizes=NODES)
def write_cx2(size, folder):
    try:
        from ndex2.cx2 import NetworkXToCX2NetworkFactory
    except ImportError as error:
        raise Skip("ndex2 is not installed") from error
    layer = network(10 * size)
    other, for_layout = plain(layer), plain_igraph(layer)

    def peer():
        for name, (x, y) in zip(layer.nodes, for_layout.layout("fr"), strict=True):
            other.nodes[name].update(x=x, y=y)
        NetworkXToCX2NetworkFactory().get_cx2network(other).write_as_raw_cx2(str(folder / "p.cx2"))

    return Contest(quietly(layer, folder / "g.cx2"), peer)


@benchmark("show", peer="igraph's layout and networkx's JSON", sizes=NODES)
def show(size, folder):
    import networkx as nx

    layer = network(10 * size)
    other, for_layout = plain(layer), plain_igraph(layer)
    return Contest(
        layer.show, lambda: json.dumps([for_layout.layout("fr").coords, nx.cytoscape_data(other)])
    )


@benchmark("to_networkx", peer="networkx from an edge table", sizes=EDGES)
def to_networkx(size, folder):
    layer = network(size)
    return Contest(layer.to_networkx, lambda: plain(layer))


@benchmark("to_igraph", peer="igraph from an edge table", sizes=EDGES)
def to_igraph(size, folder):
    layer = network(size)
    return Contest(layer.to_igraph, lambda: plain_igraph(layer))


@benchmark("plot.side_by_side", peer="networkx's draw on igraph's layout", sizes=NODES)
def picture(size, folder):
    import networkx as nx
    from matplotlib.figure import Figure

    layer = network(10 * size)
    other, for_layout = plain(layer), plain_igraph(layer)

    def peer():
        places = dict(zip(layer.nodes, for_layout.layout("fr"), strict=True))
        nx.draw(other, places, ax := Figure().subplots(), node_size=10)
        ax.figure.savefig(folder / "p.png")

    return Contest(
        lambda: mw.plot.side_by_side(layer, ax=Figure().subplots()).figure.savefig(
            folder / "g.png"
        ),
        peer,
    )


@benchmark("multiplexwalk export", peer="a networkx script", sizes=EDGES)
def export(size, folder):
    network(size).write(path := folder / "g.graphml")
    script = (
        "import sys, networkx as nx; "
        "nx.write_weighted_edgelist(nx.read_graphml(sys.argv[1]), sys.argv[2], delimiter='\\t')"
    )
    return Contest(
        command("-m", "multiplexwalk", "export", path, folder / "g.tsv"),
        command("-c", script, path, folder / "p.tsv"),
    )
