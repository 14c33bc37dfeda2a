"""Building layers, fusing them and clustering the result."""

from importlib import import_module

import numpy as np
from scipy import linalg

import multiplexwalk as mw
from tests.benchmarks.harness import Contest, benchmark, command

WIDE, NARROW = (2000, 2000, 500), (50, 50, 30)
DENSE_SIZES = {f"{n:,} samples": n for n in (50, 200, 2000)}
# Past this many pairs, scikit-learn's search runs on part of the queries and is scaled up.
PEER_PAIRS = 10**10


def wide_cohort(n_samples):
    return mw.datasets.planted_groups(n_samples, WIDE, 5, separation=16)


def dense_layers(n_samples):
    tables = mw.datasets.planted_groups(n_samples).tables
    return mw.Multiplex.from_features(
        tables, n_neighbors=None, metric="euclidean", kernel="snftool"
    )


def snfpy():
    return import_module("tests.benchmarks.snfpy")


def agreement_with(labels):
    def remark(subtypes):
        from sklearn.metrics import adjusted_rand_score

        return f"ARI {adjusted_rand_score(labels, subtypes.labels):.3f}"

    return remark


def default_subtypes(tables):
    return mw.cluster(mw.fuse(mw.Multiplex.from_features(tables)))


def exact_search(values):
    from sklearn.neighbors import NearestNeighbors

    return (
        NearestNeighbors(n_neighbors=20).fit(values).kneighbors(values[: PEER_PAIRS // len(values)])
    )


@benchmark("tables to subtypes", peer="snfpy, scikit-learn", sizes=DENSE_SIZES)
def pipeline(n_samples, folder):
    cohort = wide_cohort(n_samples)
    arrays = [table.to_numpy() for table in cohort.tables.values()]
    return Contest(
        lambda: default_subtypes(cohort.tables),
        lambda: snfpy().subtypes(arrays, 5),
        remark=agreement_with(cohort.labels),
    )


@benchmark(
    "tables to subtypes, at scale",
    peer="scikit-learn's neighbour search alone",
    sizes={f"{n:,} samples": n for n in (10_000, 100_000, 1_000_000)},
)
def large_pipeline(n_samples, folder):
    cohort = mw.datasets.planted_groups(n_samples, NARROW, 8)
    return Contest(
        lambda: default_subtypes(cohort.tables),
        lambda: [exact_search(table.to_numpy()) for table in cohort.tables.values()],
        peer_scale=max(1, n_samples**2 / PEER_PAIRS),
        remark=agreement_with(cohort.labels),
    )


@benchmark(
    "`Layer.from_features`, exact",
    peer="scikit-learn",
    sizes={f"{n:,} samples": n for n in (500, 5000, 50_000)},
)
def layer(n_samples, folder):
    values = mw.datasets.planted_groups(n_samples, (50,), 8).tables["layer1"].to_numpy()
    return Contest(
        lambda: mw.Layer.from_features(values, n_neighbors=20, search="exact"),
        lambda: exact_search(values),
        peer_scale=max(1, n_samples**2 / PEER_PAIRS),
    )


def supra_solve(multiplex, seed_share):
    """One LAPACK solve of the whole system, for the seeds that the method needs."""
    supra = multiplex.supra_adjacency.toarray()
    n, n_layers = len(multiplex.nodes), len(multiplex)
    blocks = supra.reshape(n_layers * n, n_layers, n)
    blocks /= n_layers * blocks.sum(axis=2, keepdims=True)
    system = np.eye(len(supra)) - 0.3 * supra.T
    starts = np.tile(np.eye(n), (n_layers, 1)) / n_layers
    if seed_share:
        is_switch = np.kron(1 - np.eye(n_layers), np.ones((n, n)))
        switching = (1 - seed_share) * n_layers / (n_layers - 1) * supra * is_switch
        starts = (seed_share * np.eye(len(supra)) + switching).T
    return lambda: linalg.solve(system, starts, assume_a="general", check_finite=False)


@benchmark("`rwrf`", peer="LAPACK solve", sizes=DENSE_SIZES)
def rwrf(n_samples, folder):
    layers = dense_layers(n_samples)
    return Contest(lambda: mw.fusion.rwrf(layers), supra_solve(layers, None))


@benchmark("`rwrnf`", peer="LAPACK solve", sizes=DENSE_SIZES)
def rwrnf(n_samples, folder):
    layers = mw.Multiplex(dense_layers(n_samples), mw.NeighborCoupling())
    return Contest(lambda: mw.fusion.rwrnf(layers), supra_solve(layers, 0.9))


def against_snfpy(method):
    @benchmark(f"`{method}`", peer="snfpy's SNF", sizes=DENSE_SIZES)
    def prepare(n_samples, folder):
        layers = dense_layers(n_samples)
        arrays = [layer.adjacency.toarray() for layer in layers.values()]
        peer, fuse = snfpy(), getattr(mw.fusion, method)
        return Contest(lambda: fuse(layers), lambda: peer.fuse(arrays))


for name in ("snf", "rsnf", "r2snf", "anf"):
    against_snfpy(name)


def from_tables(method):
    @benchmark(
        f"`run(tables, '{method}')`",
        peer="snfpy",
        sizes={"200 samples": 200, "1,000 samples": 1000},
    )
    def prepare(n_samples, folder):
        tables, peer = wide_cohort(n_samples).tables, snfpy()
        arrays = [table.to_numpy() for table in tables.values()]
        return Contest(lambda: mw.fusion.run(tables, method), lambda: peer.network(arrays))


for name in ("nemo", "concatenation", "coca"):
    from_tables(name)


@benchmark("`cluster`", peer="scikit-learn", sizes={f"{n:,} samples": n for n in (100, 500, 5000)})
def cluster(n_samples, folder):
    from sklearn.cluster import spectral_clustering

    cohort = mw.datasets.planted_groups(n_samples)
    fused = mw.fuse(mw.Multiplex.from_features(cohort.tables))
    matrix = fused.adjacency.toarray()
    return Contest(
        lambda: mw.cluster(fused, 4),
        lambda: spectral_clustering(matrix, n_clusters=4),
        remark=agreement_with(cohort.labels),
    )


@benchmark(
    "start-up",
    peer="`import pandas`",
    sizes={
        "`import`": ("-c", "import multiplexwalk"),
        "`--help`": ("-m", "multiplexwalk", "--help"),
    },
)
def start_up(arguments, folder):
    return Contest(command(*arguments), command("-c", "import pandas"))
