"""snfpy as a peer. As a program, it subtypes table files: python snfpy.py OUT TABLE..."""

import sys

import pandas as pd
import snf.compute
from sklearn.cluster import spectral_clustering
from sklearn.utils import check_array

# snfpy passes its input check an option that scikit-learn has since renamed.
snf.compute.check_array = lambda array, force_all_finite=True, **rest: check_array(array, **rest)
fuse = snf.compute.snf


def network(arrays):
    affinities = snf.compute.make_affinity(arrays)
    return fuse(affinities) if len(arrays) > 1 else affinities


def subtypes(arrays, n_clusters=None):
    fused = network(arrays)
    n_clusters = n_clusters or snf.compute.get_n_clusters(fused)[0]
    return spectral_clustering(fused, n_clusters=n_clusters, random_state=0)


if __name__ == "__main__":
    tables = [pd.read_csv(path, sep="\t", index_col=0) for path in sys.argv[2:]]
    pd.Series(subtypes([table.to_numpy() for table in tables]), tables[0].index).to_csv(sys.argv[1])
