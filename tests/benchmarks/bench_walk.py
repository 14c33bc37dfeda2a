"""Gene ranking. MultiXrank runs under the interpreter that $MULTIXRANK_PYTHON names."""

import os
import subprocess
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

import multiplexwalk as mw
from tests.benchmarks.harness import DATA, Contest, Skip, benchmark, command

SMALL, REAL, LARGE = "1,700 genes", "17,000 real genes", "170,000 genes"
SIZES = {SMALL: 1_700, REAL: None, LARGE: 170_000}
PAGERANK = "scikit-network PageRank"
PEER_SETS = 4
MULTIXRANK = """
import sys, multixrank
run = multixrank.Multixrank(config=sys.argv[1] + "/config.yml", wdir=sys.argv[1])
run.write_ranking(run.random_walk_rank(), path=sys.argv[1] + "/theirs")
"""


@cache
def genes(size):
    if size is not None:
        return mw.datasets.simulated_genes(size).genes
    if not (DATA / "genes").is_dir():
        raise Skip("needs the real gene networks")
    return mw.datasets.fetch_gene_networks(DATA / "genes")


def seed_sets(network, count, size=5):
    rng = np.random.default_rng(0)
    picks = (rng.choice(len(network.nodes), size, replace=False) for _ in range(count))
    return {f"set{i}": list(network.nodes[pick]) for i, pick in enumerate(picks)}


def supra_matrix(network):
    """The published supra-adjacency, which the peers are given ready-made."""
    layers = [network.block(name, name) for name in network]
    layers = [(a - sparse.diags_array(a.diagonal())) / a.max() for a in layers]
    across = sparse.eye_array(len(network.nodes)) / (len(layers) - 1)
    blocks = [[a if a is b else across for b in layers] for a in layers]
    return sparse.csr_matrix(sparse.block_array(blocks) / 2)


def start_vector(network, seeds):
    return np.tile(network.nodes.isin(seeds), len(network)).astype(float)


def pagerank(matrix, start):
    from sknetwork.ranking import PageRank

    return PageRank(damping_factor=0.3, n_iter=1000, tol=1e-10).fit_predict(matrix, start)


def pagerank_loop(network, sets):
    import sknetwork  # noqa: F401

    matrix, starts = supra_matrix(network), [start_vector(network, seeds) for seeds in sets]
    return lambda: [pagerank(matrix, start) for start in starts]


@benchmark("rwr, 8 single queries", peer=PAGERANK, sizes=SIZES)
def one_query(size, folder):
    network = genes(size)
    # Seed sets differ by a sweep or two, so several are timed.
    sets = list(seed_sets(network, 8).values())
    return Contest(
        lambda: [mw.rwr(network, seeds).scores for seeds in sets], pagerank_loop(network, sets)
    )


@benchmark("rwr, one query beside igraph", peer="igraph PageRank", sizes={REAL: None})
def one_query_igraph(size, folder):
    import igraph

    network = genes(size)
    (seeds,) = seed_sets(network, 1).values()
    upper = sparse.triu(supra_matrix(network)).tocoo()
    graph = igraph.Graph(
        upper.shape[0], np.transpose(upper.coords), edge_attrs={"weight": upper.data}
    )
    start = start_vector(network, seeds).tolist()
    return Contest(
        lambda: mw.rwr(network, seeds).scores,
        lambda: graph.personalized_pagerank(damping=0.3, reset=start, weights="weight"),
    )


@benchmark("rwr_many, 512 sets", peer=PAGERANK, sizes=SIZES)
def many_sets(size, folder):
    network = genes(size)
    sets = seed_sets(network, 512)
    peer = pagerank_loop(network, list(sets.values())[:PEER_SETS])
    return Contest(lambda: mw.rwr_many(network, sets), peer, 512 / PEER_SETS)


@benchmark("rwr on one layer", peer=PAGERANK, sizes={"1,000,000 nodes, 20M edges": 10**6})
def huge_layer(size, folder):
    import sknetwork  # noqa: F401

    rng = np.random.default_rng(0)
    sources = rng.integers(size, size=20 * size, dtype=np.int32)
    targets = (sources + rng.integers(1, size, len(sources), dtype=np.int32)) % size
    edges = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
    layer = mw.Layer(edges + edges.T, pd.RangeIndex(size))
    matrix, start = sparse.csr_matrix(layer.adjacency, copy=True), 1.0 * (np.arange(size) < 5)
    return Contest(lambda: mw.rwr(layer, range(5)).scores, lambda: pagerank(matrix, start))


@benchmark(
    "cross_validate, 200 held out", peer=f"{PAGERANK} loop", sizes={SMALL: 1_700, REAL: None}
)
def cross_validation(size, folder):
    network = genes(size)
    sets = seed_sets(network, 20, 10)
    peer = pagerank_loop(network, list(sets.values())[:PEER_SETS])
    return Contest(lambda: mw.cross_validate(network, sets), peer, 200 / PEER_SETS)


@benchmark(
    "cross_validate, 48 hidden links",
    peer=f"{PAGERANK}, on a matrix rebuilt for each link",
    sizes={SMALL: 1_700, "17,000 genes": 17_000},
)
def hidden_links(size, folder):
    from sknetwork.linalg import normalize

    study = mw.datasets.simulated_genes(size)
    sets = dict(list(study.gene_sets.items())[:8])
    within = [
        normalize(supra_matrix(study.genes)),
        normalize(study.network["disease"].aggregate().adjacency),
    ]
    links = study.network.links["gene", "disease"].matrix

    def trial(entry):
        kept = sparse.csr_matrix(links, copy=True)
        kept.data[entry] = 0
        across = sparse.vstack([kept] * len(study.genes), format="csr")
        blocks = [[within[0], normalize(across)], [normalize(across.T.tocsr()), within[1]]]
        matrix = sparse.bmat(blocks, format="csr")
        return pagerank(matrix, 1.0 * (np.arange(matrix.shape[0]) < 5))

    return Contest(
        lambda: mw.cross_validate(study.network, sets),
        lambda: [trial(entry) for entry in range(PEER_SETS)],
        48 / PEER_SETS,
    )


@benchmark(
    "permutation_test, 2,000 draws", peer=f"{PAGERANK} loop", sizes={SMALL: 1_700, REAL: None}
)
def permutations(size, folder):
    network = genes(size)
    sets = list(seed_sets(network, PEER_SETS).values())
    return Contest(
        lambda: mw.permutation_test(network, sets[0], n_permutations=2000),
        pagerank_loop(network, sets),
        2000 / PEER_SETS,
    )


@benchmark("multiplexwalk rank", peer="MultiXrank", sizes={SMALL: 1_700, REAL: None})
def command_line(size, folder):
    if not (python := os.environ.get("MULTIXRANK_PYTHON")):
        raise Skip("set MULTIXRANK_PYTHON to an interpreter that has MultiXrank")
    network = genes(size)
    files = {name: DATA / "genes" / "multixrank" / f"m01{name}.tsv" for name in network}
    if size is not None:
        files = {name: folder / f"{name}.tsv" for name in network}
        for name, path in files.items():
            edges = network[name].edge_table()[["source", "target"]]
            edges.to_csv(path, sep="\t", header=False, index=False)
    (seeds,) = seed_sets(network, 1).values()
    (folder / "seeds.txt").write_text("\n".join(seeds))
    layers = [str(path) for path in files.values()]
    (folder / "config.yml").write_text(
        f"seed: seeds.txt\nmultiplex:\n  genes:\n    layers: {layers}"
    )
    arguments = [*layers, "--seeds", folder / "seeds.txt", "-o", folder / "ours"]
    return Contest(
        command("-m", "multiplexwalk", "rank", *arguments),
        lambda: subprocess.run([python, "-c", MULTIXRANK, folder], check=True, capture_output=True),
    )
