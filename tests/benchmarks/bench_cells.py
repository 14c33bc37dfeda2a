"""Single cells, whose tables are large and sparse."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import multiplexwalk as mw
from multiplexwalk.runtime.threads import spans
from tests.benchmarks.bench_fusion import N_COMPONENTS, N_NEIGHBORS, agreement, agreements
from tests.benchmarks.harness import Contest, Peer, benchmark

N_LINEAGES, N_TYPES = 4, 12


def type_profiles(n_features, spread, marker_share, rng):
    """Each type's mean amounts. Types of one lineage share half of their markers."""

    def markers(n):
        return rng.normal(size=(n, n_features)) * (rng.random((n, n_features)) < marker_share)

    lineages = markers(N_LINEAGES)[np.arange(N_TYPES) % N_LINEAGES]
    amounts = np.exp(spread * rng.normal(size=n_features) + lineages + markers(N_TYPES))
    return amounts / amounts.sum(axis=1, keepdims=True)


def simulated_cells(n_cells, n_genes=12_000):
    """RNA counts, protein counts and the type of each cell. Types differ in size."""
    rng = np.random.default_rng(0)
    types = rng.choice(N_TYPES, n_cells, p=rng.dirichlet(np.full(N_TYPES, 4)))
    depths = rng.lognormal(np.log(2000), 0.4, n_cells).astype(int)
    cumulative = type_profiles(n_genes, 2, 0.05, rng).cumsum(axis=1)
    # Drawing from a table of quantiles is far quicker than a search for each molecule.
    quantiles = np.array([own.searchsorted(np.arange(2**18) / 2**18) for own in cumulative], "i4")
    blocks = []
    for block in spans(n_cells, 2000):
        cells = np.repeat(np.arange(block.stop - block.start, dtype="i4"), depths[block])
        genes = quantiles[types[block][cells], rng.integers(2**18, size=len(cells))]
        molecules = (np.ones(len(cells), "f4"), (cells, genes))
        blocks.append(sparse.csr_array(molecules, shape=(cells[-1] + 1, n_genes)))
    means = type_profiles(40, 1, 0.3, rng)[types] * rng.lognormal(np.log(1500), 0.4, (n_cells, 1))
    proteins = rng.poisson(means * rng.gamma(5, 1 / 5, means.shape)).astype("f4")
    return sparse.vstack(blocks, "csr"), proteins, pd.Series(types)


def our_clusters(rna, proteins):
    return mw.cluster(mw.fuse(mw.Multiplex.from_features({"rna": rna, "protein": proteins})))


def by_muon(rna, proteins):
    import anndata
    import muon
    import scanpy

    genes, surface = anndata.AnnData(sparse.csr_matrix(rna)), anndata.AnnData(proteins)
    surface.var_names = "protein" + surface.var_names
    scanpy.pp.normalize_total(genes)
    scanpy.pp.log1p(genes)
    scanpy.pp.highly_variable_genes(genes, n_top_genes=2000)
    muon.prot.pp.clr(surface, axis=1)
    for assay, n_components in ((genes, N_COMPONENTS), (surface, 20)):
        scanpy.pp.pca(assay, n_components)
        scanpy.pp.neighbors(assay, N_NEIGHBORS)
        # muon indexes these as the older kind of sparse matrix.
        assay.obsp["distances"] = sparse.csr_matrix(assay.obsp["distances"])
    both = muon.MuData({"rna": genes, "protein": surface})
    muon.pp.neighbors(both)
    scanpy.tl.leiden(both, flavor="igraph", n_iterations=2)
    return both.obs["leiden"].to_numpy()


@benchmark("cells", "20,000 cells with 12,000 genes and 40 proteins, to clusters")
def cite_seq(folder):
    *tables, types = simulated_cells(20_000)
    return Contest(
        partial(our_clusters, *tables),
        [Peer("scanpy with muon's WNN", partial(by_muon, *tables))],
        agreements(types, "Another algorithm"),
    )


@benchmark("cells", "200,000 such cells, to clusters")
def atlas(folder):
    *tables, types = simulated_cells(200_000)
    return Contest(
        partial(our_clusters, *tables), check=lambda ours: f"ARI {agreement(types, ours)}"
    )


@benchmark("cells", "A sparse table of 15,000 cells and 15,000 genes, to a layer")
def sparse_layer(folder):
    counts, _, types = simulated_cells(15_000, 15_000)

    def peer():
        from sklearn.decomposition import TruncatedSVD
        from sklearn.neighbors import kneighbors_graph
        from sklearn.preprocessing import normalize

        logged = (normalize(counts, "l1") * 2000).log1p()
        points = TruncatedSVD(N_COMPONENTS, random_state=0).fit_transform(logged)
        return kneighbors_graph(points, N_NEIGHBORS, n_jobs=-1)

    def purity(links):
        return np.equal(*types.to_numpy()[np.array(links.nonzero())]).mean()

    return Contest(
        lambda: mw.Multiplex.from_features({"rna": counts})["rna"].adjacency,
        [Peer("scikit-learn's SVD and neighbour search", peer)],
        lambda ours, theirs: f"Links within a type: {purity(ours):.1%} (peer {purity(theirs):.1%})",
    )
