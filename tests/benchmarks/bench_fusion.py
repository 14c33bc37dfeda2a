"""Building layers, fusing them and clustering the result."""

from contextlib import redirect_stdout
from functools import partial
from io import StringIO

import numpy as np
import pandas as pd
from scipy import linalg, sparse

import multiplexwalk as mw
from tests.benchmarks.harness import DATA, Contest, Peer, Skip, benchmark, interpreter

WIDE, NARROW = (2000, 2000, 500), (50, 50, 30)
N_NEIGHBORS, N_COMPONENTS = 15, 50
RESTART, SEED_SHARE = 0.7, 0.9
EXACT_SEARCH_UP_TO = 10_000


def wide_cohort():
    return mw.datasets.planted_groups(2000, WIDE, 5, separation=16)


def narrow_cohort(n_samples):
    return mw.datasets.planted_groups(n_samples, NARROW, 8)


def dense_layers(n_samples):
    cohort = mw.datasets.planted_groups(n_samples)
    options = {"n_neighbors": None, "metric": "euclidean", "kernel": "snftool"}
    return mw.Multiplex.from_features(cohort.tables, **options), cohort.labels


def agreement(truth, found):
    from sklearn.metrics import adjusted_rand_score

    labels = found.labels[truth.index] if isinstance(found, mw.Subtypes) else found
    return f"{adjusted_rand_score(truth, labels):.3f}"


def agreements(truth, difference):
    return lambda ours, theirs: (
        f"{difference}. ARI {agreement(truth, ours)} (peer {agreement(truth, theirs)})"
    )


def default_subtypes(tables, n_clusters):
    return mw.cluster(mw.fuse(mw.Multiplex.from_features(tables)), n_clusters)


def scaled_components(values):
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import scale

    values = scale(values)
    if values.shape[1] > N_COMPONENTS:
        return PCA(N_COMPONENTS, svd_solver="randomized", random_state=0).fit_transform(values)
    return values


def neighbor_graph(values):
    n = len(values)
    if n <= EXACT_SEARCH_UP_TO:
        from sklearn.neighbors import kneighbors_graph

        return kneighbors_graph(values, N_NEIGHBORS)
    import faiss

    points = np.ascontiguousarray(values, np.float32)
    index = faiss.index_factory(points.shape[1], f"IVF{round(n**0.5)},Flat")
    index.train(points)
    index.add(points)
    # This finds about nine in ten true neighbours, a little fewer than our search aims at.
    index.nprobe = index.nlist // 11
    found = index.search(points, N_NEIGHBORS + 1)[1][:, 1:].ravel()
    rows = np.repeat(np.arange(n), N_NEIGHBORS)
    return sparse.csr_matrix((np.ones(len(found)), (rows, found)), shape=(n, n))


def spectral(matrix, n_clusters, solver="lobpcg"):
    from sklearn.cluster import spectral_clustering

    options = {"eigen_solver": solver, "assign_labels": "cluster_qr", "random_state": 0}
    return spectral_clustering(matrix, n_clusters=n_clusters, **options)


def summed_graphs(arrays, n_clusters):
    graph = sum(neighbor_graph(scaled_components(values)) for values in arrays)
    return spectral(graph + graph.T, n_clusters)


def joined_tables(arrays, n_clusters):
    graph = neighbor_graph(np.hstack([scaled_components(values) for values in arrays]))
    return spectral(graph + graph.T, n_clusters)


def pipeline_contest(cohort, tools):
    tables, k = dict(cohort.tables), cohort.labels.nunique()
    arrays = [table.to_numpy() for table in tables.values()]
    peers = [
        Peer(f"{tools}, summed graphs", partial(summed_graphs, arrays, k)),
        Peer(f"{tools}, joined tables", partial(joined_tables, arrays, k)),
    ]
    check = agreements(cohort.labels, "Another algorithm")
    return Contest(partial(default_subtypes, tables, k), peers, check, show_all=True)


@benchmark("subtypes", "Tables to subtypes, 2,000 wide samples")
def wide_pipeline(folder):
    return pipeline_contest(wide_cohort(), "scikit-learn")


@benchmark("subtypes", "Tables to subtypes, 100,000 narrow samples")
def large_pipeline(folder):
    return pipeline_contest(narrow_cohort(100_000), "faiss and scikit-learn")


def default_labels(tables, n_clusters):
    return default_subtypes(tables, n_clusters).labels.reindex(next(iter(tables.values())).index)


def release_contest(n_samples):
    python, cohort = interpreter("RELEASED_PYTHON"), narrow_cohort(n_samples)
    job = partial(default_labels, dict(cohort.tables), 8)
    check = agreements(cohort.labels, "Other defaults")
    return Contest(job, [Peer("Release 0.1.0 with faiss", job, python=python)], check)


@benchmark("subtypes", "Tables to subtypes, 100,000 narrow samples, beside the first release")
def large_release(folder):
    return release_contest(100_000)


@benchmark("subtypes", "Tables to subtypes, 1,000,000 narrow samples", on_request=True)
def million_release(folder):
    return release_contest(1_000_000)


def by_mofa(tables, n_clusters):
    from mofapy2.run.entry_point import entry_point
    from sklearn.cluster import KMeans

    views = [[mw.preprocess(table, max_missing=1).values] for table in tables.values()]
    with redirect_stdout(StringIO()):
        model = entry_point()
        model.set_data_matrix(views, likelihoods=["gaussian"] * len(views))
        model.set_model_options(factors=10)
        model.set_train_options(seed=0, quiet=True)
        model.build()
        model.run()
    factors = model.model.nodes["Z"].getExpectation()
    return KMeans(n_clusters, n_init=10, random_state=0).fit_predict(factors)


@benchmark("subtypes", "Tables to subtypes, five real cohorts of 100 to 600 samples")
def real_cohorts(folder):
    if not (DATA / "cohorts").is_dir():
        raise Skip("needs `MULTIPLEXWALK_BENCHMARK_DATA`")
    from tests.benchmarks.subtype_quality import COHORTS, load

    sizes = pd.Series({name: len(next(iter(load(name)[0].values()))) for name in COHORTS})
    names = [name for name in sizes[sizes.between(100, 600)].sort_values().index if COHORTS[name]]
    # Evenly spaced by size, from the smallest to the largest.
    names = [names[place] for place in np.linspace(0, len(names) - 1, 5).round().astype(int)]
    jobs = [(load(name)[0], COHORTS[name]) for name in names]

    def mean_agreement(labellings):
        known = (load(name)[1].reindex(next(iter(load(name)[0].values())).index) for name in names)
        pairs = zip(known, map(np.asarray, labellings), strict=True)
        return np.mean([float(agreement(k.dropna(), found[k.notna()])) for k, found in pairs])

    return Contest(
        lambda: [default_labels(*job) for job in jobs],
        [Peer("MOFA+ and k-means", lambda: [by_mofa(*job) for job in jobs])],
        lambda ours, theirs: (
            f"Mean ARI {mean_agreement(ours):.2f} (peer {mean_agreement(theirs):.2f})"
        ),
    )


@benchmark("subtypes", "`fuse` with a restart of 0.02, 1,200 samples")
def low_restart(folder):
    layers = mw.Multiplex.from_features(mw.datasets.planted_groups(1200))

    def check(*networks):
        return "Mass dropped: {:.1%} (peer {:.1%})".format(
            *(fused.info.get("dropped_mass", 0) for fused in networks)
        )

    usual = Peer("`fuse` with the usual restart", partial(mw.fuse, layers))
    return Contest(partial(mw.fuse, layers, restart=0.02), [usual], check)


def snfpy():
    import snf.compute
    from sklearn.utils import check_array

    # snfpy passes its input check an option that scikit-learn has since renamed.
    snf.compute.check_array = lambda array, force_all_finite=0, **rest: check_array(array, **rest)
    return snf.compute


@benchmark("subtypes", "Tables to subtypes by SNF, 2,000 wide samples")
def snf_pipeline(folder):
    cohort = wide_cohort()
    tables = dict(cohort.tables)
    arrays = [table.to_numpy() for table in tables.values()]

    def peer():
        from sklearn.cluster import spectral_clustering

        fused = snfpy().snf(snfpy().make_affinity(arrays, metric="euclidean"))
        return spectral_clustering(fused, n_clusters=5, random_state=0)

    return Contest(
        lambda: mw.cluster(mw.fusion.run(tables, "snf").fused, 5),
        [Peer("snfpy and scikit-learn", peer)],
        agreements(cohort.labels, "Two variants of SNF"),
    )


@benchmark("subtypes", "`snf` of three dense layers, 1,500 samples")
def snf(folder):
    layers, labels = dense_layers(1500)
    arrays = [layer.adjacency.toarray() for layer in layers.values()]

    def check(ours, theirs):
        theirs = mw.Layer.from_adjacency(theirs, nodes=layers.nodes)
        return agreements(labels, "Two variants of SNF")(mw.cluster(ours, 4), mw.cluster(theirs, 4))

    return Contest(
        lambda: mw.fusion.snf(layers), [Peer("snfpy", lambda: snfpy().snf(arrays))], check
    )


def solve_contest(fuse, layers, seed_share=None):
    """Against one solve of the whole supra system, which the peer gets ready-made."""
    n, n_layers = len(layers.nodes), len(layers)
    steps = layers.supra_adjacency.toarray()
    blocks = steps.reshape(n_layers * n, n_layers, n)
    blocks /= n_layers * blocks.sum(axis=2, keepdims=True)
    system = (np.eye(len(steps)) - (1 - RESTART) * steps).T
    if seed_share is None:
        starts = np.tile(np.eye(n), (n_layers, 1)) / n_layers
    else:
        switches = steps * np.kron(1 - np.eye(n_layers), np.ones((n, n)))
        switches /= switches.sum(axis=1, keepdims=True)
        starts = (seed_share * np.eye(len(steps)) + (1 - seed_share) * switches).T

    def peer():
        factors = linalg.lu_factor(system, overwrite_a=True, check_finite=False)
        visits = linalg.lu_solve(factors, starts, overwrite_b=True, check_finite=False)
        if seed_share is None:
            ends = visits.reshape(n_layers, n, n).sum(axis=0)
        else:
            ends = sum(visits[i : i + n, i : i + n] for i in range(0, len(visits), n))
        return ends + ends.T

    def check(ours, theirs):
        ours = ours.adjacency.toarray()
        np.testing.assert_allclose(ours / ours.max(), theirs / theirs.max(), 1e-6, 1e-12)
        return "Same network"

    return Contest(lambda: fuse(layers), [Peer("LAPACK solve", peer)], check)


@benchmark("subtypes", "`rwrf` of three dense layers, 2,000 samples")
def rwrf(folder):
    return solve_contest(mw.fusion.rwrf, dense_layers(2000)[0])


@benchmark("subtypes", "`rwrnf` of three dense layers, 1,500 samples")
def rwrnf(folder):
    layers = mw.Multiplex(dense_layers(1500)[0], mw.NeighborCoupling())
    return solve_contest(mw.fusion.rwrnf, layers, SEED_SHARE)


@benchmark("subtypes", "Exact neighbours, 30,000 samples of 50 features")
def exact_neighbors(folder):
    values = narrow_cohort(30_000).tables["layer1"].to_numpy()

    def by_scikit_learn():
        from sklearn.neighbors import NearestNeighbors

        return NearestNeighbors(n_neighbors=N_NEIGHBORS, n_jobs=-1).fit(values).kneighbors()[1]

    def by_faiss():
        import faiss

        points = np.ascontiguousarray(values, np.float32)
        return faiss.knn(points, points, N_NEIGHBORS + 1)[1][:, 1:]

    def check(ours, found):
        rows = np.repeat(np.arange(len(found)), N_NEIGHBORS)
        theirs = sparse.csr_array((np.ones(len(rows)), (rows, found.ravel())), ours.adjacency.shape)
        differing = (ours.adjacency > 0) != (theirs + theirs.T > 0)
        # Single precision swaps a few neighbours that are all but tied.
        assert differing.nnz < 1e-4 * len(rows), f"{differing.nnz} links differ"
        return "Same neighbours"

    return Contest(
        lambda: mw.Layer.from_features(values, n_neighbors=N_NEIGHBORS, search="exact"),
        [Peer("scikit-learn", by_scikit_learn), Peer("faiss, flat", by_faiss)],
        check,
    )


@benchmark("subtypes", "`cluster` of a sparse fused network, 30,000 samples")
def cluster(folder):
    cohort = narrow_cohort(30_000)
    fused = mw.fuse(mw.Multiplex.from_features(cohort.tables))
    matrix = sparse.csr_matrix(fused.adjacency, copy=True)
    peers = [
        Peer(f"scikit-learn, {solver}", partial(spectral, matrix, 8, solver))
        for solver in ("lobpcg", "amg")
    ]
    check = agreements(cohort.labels[fused.nodes], "Two variants of spectral clustering")
    return Contest(lambda: mw.cluster(fused, 8), peers, check)
