"""Gene ranking. Rows with a peer use the published score, which the peers compute too."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import sparse

import multiplexwalk as mw
from tests.benchmarks.harness import DATA, Contest, Peer, Skip, benchmark, interpreter
from tests.benchmarks.timing import Command

RESTART, TOLERANCE, KIND_JUMP = 0.7, 1e-10, 0.5
PUBLISHED = {"aggregate": "geometric"}
PEER_WALKS, BLOCK = 32, 16
MULTIXRANK = """
import sys, multixrank
run = multixrank.Multixrank(config=sys.argv[1] + "/config.yml", wdir=sys.argv[1])
run.write_ranking(run.random_walk_rank(), path=sys.argv[1] + "/theirs")
"""


@cache
def real_genes():
    if not (DATA / "genes").is_dir():
        raise Skip("needs `MULTIPLEXWALK_BENCHMARK_DATA`")
    return mw.datasets.fetch_gene_networks(DATA / "genes")


def seed_sets(network, count, size=5):
    rng = np.random.default_rng(0)
    picks = (rng.choice(len(network.nodes), size, replace=False) for _ in range(count))
    return {f"set{i}": list(network.nodes[pick]) for i, pick in enumerate(picks)}


def row_stochastic(matrix):
    sums = matrix.sum(axis=1)
    return sparse.csr_array(sparse.diags_array(1 / np.where(sums > 0, sums, 1)) @ matrix)


def transition_matrix(network):
    """The published walk on a multiplex, which the peers get ready-made."""
    layers = [network.block(name, name) for name in network]
    layers = [a - sparse.diags_array(a.diagonal()) for a in layers]
    across = sparse.eye_array(len(network.nodes)) / max(1, len(layers) - 1)
    blocks = [[a / a.max() if a is b else across for b in layers] for a in layers]
    return row_stochastic(sparse.block_array(blocks, format="csr"))


def start_vector(network, seeds):
    start = np.tile(network.nodes.isin(seeds), len(network))
    return start / start.sum()


def power_iteration(step, starts):
    visits, change = starts, np.inf
    while change * (1 - RESTART) / RESTART > TOLERANCE:
        visits, before = (1 - RESTART) * step(visits) + RESTART * starts, visits
        change = np.abs(visits - before).sum(axis=0).max()
    return visits


def in_threads(function, tasks):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, tasks))


def by_scipy(backwards, starts):
    blocks = [starts[:, i : i + BLOCK].copy() for i in range(0, starts.shape[1], BLOCK)]
    return np.hstack(in_threads(partial(power_iteration, backwards.dot), blocks))


def by_scikit_network(matrix, starts):
    from sknetwork.ranking import PageRank

    options = {"damping_factor": 1 - RESTART, "n_iter": 1000, "tol": TOLERANCE}
    walks = in_threads(lambda start: PageRank(**options).fit_predict(matrix, start), starts.T)
    return np.transpose(walks)


def walking_peers(network, sets, n_walks):
    """Peers that walk from `sets`, as their part of a job of `n_walks` walks."""
    matrix, scale = transition_matrix(network), n_walks / len(sets)
    starts = np.transpose([start_vector(network, seeds) for seeds in sets])
    legacy = sparse.csr_matrix(matrix)
    return [
        Peer("SciPy power iteration", partial(by_scipy, matrix.T.tocsr(), starts), scale),
        Peer("scikit-network PageRank", partial(by_scikit_network, legacy, starts), scale),
    ]


def published_scores(network, visits):
    """Genes by walks: the geometric mean of each gene's copies."""
    copies = visits.reshape(len(network), len(network.nodes), -1)
    return pd.DataFrame(copies.prod(axis=0) ** (1 / len(network)), network.nodes)


def same_scores(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=10 * TOLERANCE)
    return "Same scores"


@benchmark("ranking", "`multiplexwalk rank`, from files to a table")
def command_line(folder):
    python, network = interpreter("MULTIXRANK_PYTHON"), real_genes()
    (seeds,) = seed_sets(network, 1).values()
    (folder / "seeds.txt").write_text("\n".join(seeds))
    layers = [str(DATA / "genes" / "multixrank" / f"m01{name}.tsv") for name in network]
    config = folder / "config.yml"
    config.write_text(f"seed: seeds.txt\nmultiplex:\n  genes:\n    layers: {layers}")

    def check(*_):
        ours, theirs = (
            pd.read_csv(folder / name, sep="\t", index_col="node", na_filter=False)["score"]
            for name in ("ours/ranking.tsv", "theirs/multiplex_genes.tsv")
        )
        return same_scores(ours, theirs[ours.index])

    return Contest(
        Command(
            "-m", "multiplexwalk", "rank", "--config", config, "--no-report", "-o", folder / "ours"
        ),
        [Peer("MultiXrank", Command("-c", MULTIXRANK, folder, python=python))],
        check,
    )


def many_layers(n_layers, folder):
    """Each layer has three quarters of the genes, and comes from a simulation of its own."""
    rng, layers = np.random.default_rng(0), {}
    for seed in range(-(-n_layers // 3)):
        for name, layer in mw.datasets.simulated_genes(17_000, seed=seed).genes.items():
            layers[f"{name}{seed}"] = layer.subgraph(layer.nodes[rng.random(len(layer)) < 0.75])
    network = mw.Multiplex(dict(list(layers.items())[:n_layers]))
    (seeds,) = seed_sets(network, 1).values()
    return Contest(lambda: mw.rwr(network, seeds).scores)


for count in (10, 40):
    name = f"`rwr` on {count} layers of 17,000 simulated genes, with the default score"
    benchmark("ranking", name)(partial(many_layers, count))


def many_sets(network, n_sets, n_timed=PEER_WALKS):
    sets = seed_sets(network, n_sets)
    return Contest(
        lambda: mw.rwr_many(network, sets, **PUBLISHED),
        walking_peers(network, list(sets.values())[:n_timed], n_sets),
        lambda ours, visits: same_scores(
            ours.loc[network.nodes].iloc[:, :n_timed], published_scores(network, visits)
        ),
        show_all=True,
    )


@benchmark("ranking", "`rwr_many`, 512 seed sets")
def many_sets_of_real_genes(folder):
    return many_sets(real_genes(), 512)


@benchmark("ranking", "`rwr_many`, 512 seed sets, 1,700 simulated genes")
def many_sets_of_few_genes(folder):
    return many_sets(mw.datasets.simulated_genes(1700).genes, 512, 512)


@benchmark("ranking", "`rwr_many`, 4,096 seed sets, 1,700 simulated genes")
def very_many_sets_of_few_genes(folder):
    return many_sets(mw.datasets.simulated_genes(1700).genes, 4096, 512)


@benchmark("ranking", "`rwr_many`, 256 seed sets, 170,000 simulated genes")
def many_sets_of_many_genes(folder):
    return many_sets(mw.datasets.simulated_genes(170_000).genes, 256)


@benchmark("ranking", "`rwr_many`, 512 seed sets, with the default score")
def many_sets_by_default(folder):
    network = real_genes()
    return Contest(partial(mw.rwr_many, network, seed_sets(network, 512)))


def trials_of(sets, count):
    """The first leave-one-out trials: the set's name, the held-out gene, and the others."""
    trials = [
        (name, gene, [other for other in genes if other != gene])
        for name, genes in sets.items()
        for gene in genes
    ]
    return trials[:count]


def held_out_check(network, trials):
    def check(ours, visits):
        ours, theirs = ours.ranks.set_index(["set", "node"]), published_scores(network, visits)
        return same_scores(
            [ours.loc[(name, gene), "score"] for name, gene, _ in trials],
            [theirs.loc[gene, walk] for walk, (_, gene, _) in enumerate(trials)],
        )

    return check


@benchmark("ranking", "`cross_validate`, 640 genes held out")
def cross_validation(folder):
    network = real_genes()
    sets = seed_sets(network, 64, 10)
    trials = trials_of(sets, PEER_WALKS)
    return Contest(
        lambda: mw.cross_validate(network, sets, **PUBLISHED),
        walking_peers(network, [seeds for *_, seeds in trials], 640),
        held_out_check(network, trials),
    )


@benchmark("ranking", "`cross_validate`, 600 hidden links to diseases, 17,000 simulated genes")
def hidden_links(folder):
    study = mw.datasets.simulated_genes(17_000)
    network, sets = study.network, dict(list(study.gene_sets.items())[:100])
    genes, diseases = network["gene"], network["disease"]
    trials, n_copies = trials_of(sets, 60), len(genes) * len(genes.nodes)
    within = [transition_matrix(kind).T for kind in (genes, diseases)]
    backwards = sparse.block_diag(within, format="csr")
    links = sparse.coo_array(network.links["gene", "disease"].matrix)

    def walk(trial):
        disease, gene, seeds = trial
        kept = links.copy()
        is_tested = links.row == genes.nodes.get_loc(gene)
        kept.data[is_tested & (links.col == diseases.nodes.get_loc(disease))] = 0
        across = sparse.vstack([kept] * len(genes))
        jumps = KIND_JUMP * row_stochastic(sparse.block_array([[None, across], [across.T, None]]))
        stays, arrivals = 1 - jumps.sum(axis=1), jumps.T.tocsr()
        start = np.append(start_vector(genes, seeds), start_vector(diseases, [disease])) / 2
        return power_iteration(lambda p: backwards @ (stays * p) + arrivals @ p, start)[:n_copies]

    return Contest(
        lambda: mw.cross_validate(network, sets, **PUBLISHED),
        [Peer("SciPy power iteration", lambda: np.transpose(in_threads(walk, trials)), 600 / 60)],
        held_out_check(genes, trials),
    )


@benchmark("ranking", "`permutation_test`, 2,048 draws")
def permutations(folder):
    network = real_genes()
    sets = list(seed_sets(network, PEER_WALKS).values())

    def check(ours, visits):
        same_scores(ours["score"], published_scores(network, visits).loc[ours.index, 0])
        return "Same observed scores. The peer walks every draw, and we mix single seeds' walks"

    return Contest(
        lambda: mw.permutation_test(network, sets[0], n_permutations=2048, **PUBLISHED),
        walking_peers(network, sets, 2048),
        check,
    )


@benchmark("ranking", "`multiplexwalk rank --human`, from 16 files to a report")
def human_case(folder):
    real_genes()
    case = ["--human", "--data", DATA / "genes", "--seeds", "PTPN11,SOS1,KRAS,RAF1"]
    return Contest(Command("-m", "multiplexwalk", "rank", *case, "-o", folder / "ours"))


@benchmark("ranking", "`propagate`, 1,000 shuffles of a score for every gene")
def propagation(folder):
    network = real_genes()
    scores = pd.Series(np.random.default_rng(0).normal(size=len(network.nodes)), network.nodes)
    return Contest(partial(mw.propagate, network, scores))


def distances_by_igraph(graph, pairs):
    return [np.min(graph.distances(first, second), axis=1).mean() for first, second in pairs]


def distances_by_scipy(edges, pairs):
    from scipy.sparse.csgraph import dijkstra

    def distance(pair):
        return dijkstra(edges, indices=pair[1], unweighted=True, min_only=True)[pair[0]].mean()

    return in_threads(distance, pairs)


@benchmark("ranking", "`proximity` of 10 and 50 genes, 1,000 draws on the `ppi` layer")
def drug_proximity(folder):
    layer, rng = real_genes()["ppi"], np.random.default_rng(0)
    graph = layer.to_igraph()
    main = max(graph.connected_components(), key=len)
    pairs = [[rng.choice(main, size, False).tolist() for size in (10, 50)] for _ in range(50)]

    def check(ours, theirs):
        np.testing.assert_allclose(ours.distance, theirs[0])
        return "Same distance"

    peers = [
        Peer("igraph's distances", partial(distances_by_igraph, graph, pairs), 20),
        Peer("SciPy's Dijkstra", partial(distances_by_scipy, layer.adjacency.copy(), pairs), 20),
    ]
    sets = [layer.nodes[own] for own in pairs[0]]
    return Contest(partial(mw.proximity, layer, *sets), peers, check)
