import networkx as nx
import numpy as np
import pandas as pd

import multiplexwalk as mw


def random_layer(seed, n=40, degree=4, directed=False, weighted=True, share=1.0):
    """A layer on a `share` of n nodes, in a random order."""
    rng = np.random.default_rng(seed)
    nodes = [f"n{i:03d}" for i in rng.permutation(n)[: round(share * n)]]
    ends = rng.choice(nodes, (len(nodes) * degree // 2, 2))
    edges = pd.DataFrame(ends[ends[:, 0] != ends[:, 1]], columns=["source", "target"])
    edges["weight"] = rng.choice([0.5, 1, 2, 4], len(edges)) if weighted else 1.0
    return mw.Layer.from_edges(edges, directed=directed, nodes=nodes)


def random_multiplex(seed=0, coupling=None, directed=False, share=0.8, **options):
    layers = {
        name: random_layer(
            10 * seed + number, directed=directed and not number, share=share, **options
        )
        for number, name in enumerate("abc")
    }
    return mw.Multiplex(layers, coupling)


def plain_graph(layer):
    graph = nx.DiGraph() if layer.directed else nx.Graph()
    graph.add_nodes_from(layer.nodes)
    for a, b, weight in layer.edge_table().iloc[:, :3].itertuples(index=False):
        graph.add_edge(a, b, weight=weight, length=1 / weight)
    return graph


def supra_frame(mx):
    """The dense supra-adjacency of the copies that exist."""
    exists = mx.presence.T.to_numpy().ravel()
    return pd.DataFrame(mx.supra_adjacency.toarray(), mx.index, mx.index).loc[exists, exists]


def supra_graph(mx, weighted, switch_cost):
    supra, graph = supra_frame(mx), nx.DiGraph()
    graph.add_nodes_from(supra.index)
    for i, j in zip(*supra.to_numpy().nonzero(), strict=True):
        a, b = supra.index[i], supra.index[j]
        within = 1 / supra.iat[i, j] if weighted else 1
        graph.add_edge(a, b, length=within if a[0] == b[0] else switch_cost)
    return graph


def disguised(mx, seed=0):
    """The multiplex under other names, in another order and on another scale, and the names."""
    rng = np.random.default_rng(seed)
    names = pd.Series([f"x{i}" for i in rng.permutation(len(mx.nodes))], mx.nodes)
    layers = {}
    for name in reversed(list(mx)):
        own = mx[name].subgraph(rng.permutation(mx[name].nodes)).relabel(names)
        layers[name] = mw.Layer(
            own.adjacency * 2.0 ** rng.integers(-20, 20), own.nodes, directed=own.directed
        )
    return mw.Multiplex(layers, mx.coupling), names
