"""To and from networkx, igraph, AnnData and MuData."""

import os
import subprocess
import sys
from importlib.util import find_spec

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, silhouette_score

import multiplexwalk as mw
from tests.convert.conftest import ring, toy_multiplex, toy_network
from tests.convert.test_round_trip import GRAPHS


@pytest.mark.parametrize("library", ["networkx", "igraph"])
@pytest.mark.parametrize("view", ["copies", "merged"])
@pytest.mark.parametrize("name", GRAPHS)
def test_every_graph_comes_back_equal(name, view, library):
    graph = GRAPHS[name]()
    other = getattr(graph, f"to_{library}")(view=view)
    assert getattr(type(graph), f"from_{library}")(other) == graph


def test_copies_have_the_supra_adjacency():
    graph = toy_multiplex(mw.NeighborCoupling())
    present = graph.presence.to_numpy().T.ravel()
    expected = graph.supra_adjacency.toarray()[present][:, present]
    np.testing.assert_array_equal(
        nx.to_numpy_array(graph.to_networkx(), graph.index[present].tolist()), expected
    )
    np.testing.assert_array_equal(
        graph.to_igraph().get_adjacency(attribute="weight").data, expected
    )


def test_networkx_nodes_keep_their_names_and_omit_gaps(multiplex):
    assert list(ring([30, 10, 20]).to_networkx()) == [30, 10, 20]
    assert ("gene", 7) in toy_network().to_networkx()
    merged = multiplex.to_networkx(view="merged")
    assert {layer: d["weight"] for layer, d in merged["A"]["B"].items()} == {"rna": 1, "protein": 2}
    assert merged.nodes["B"] == {"name": "B", "subtype": 1, "smoker": False, "stage": "NA"}


def test_a_graph_born_in_networkx():
    club = nx.karate_club_graph()
    layer = mw.Layer.from_networkx(club)
    np.testing.assert_array_equal(layer.adjacency.toarray(), nx.to_numpy_array(club))
    assert layer.attributes["club"].to_dict() == dict(club.nodes(data="club"))
    assert mw.Layer.from_networkx(club, weight=False).adjacency.max() == 1
    assert mw.Layer.from_networkx(nx.grid_2d_graph(2, 2)).nodes[1] == (0, 1)


def test_a_graph_born_in_igraph():
    other = igraph.Graph(
        [(0, 1), (1, 2), (0, 1)], edge_attrs={"w": [1, 2, 3], "assay": list("xxy")}
    )
    edges = mw.Layer.from_igraph(other, weight="w").edge_table()
    assert edges.to_numpy().tolist() == [[0, 1, 3, "y"], [1, 2, 2, "x"]]
    del other.es["w"]
    split = mw.Multiplex.from_igraph(other, layer="assay")
    assert split["y"] == mw.Layer.from_edges([(0, 1)])


@pytest.mark.parametrize("view", ["copies", "merged"])
def test_a_part_cut_out_in_networkx_keeps_its_layers_and_names(view):
    graph = mw.Multiplex({"a": ring([1, 2, 3, 4]), "b": ring([2, 1, 4, 3])})
    other = graph.to_networkx(view=view)
    other.remove_nodes_from([4, ("a", 4), ("b", 4)])
    back = mw.Multiplex.from_networkx(other)
    assert dict(back) == dict(graph.subgraph([1, 2, 3]))
    assert back.attributes.empty


def test_conversions_name_what_is_wrong():
    with pytest.raises(mw.InputError, match="graph of igraph; found a Graph"):
        mw.Layer.from_igraph(nx.path_graph(2))
    with pytest.raises(mw.InputError, match="layer="):
        mw.Multiplex.from_networkx(nx.path_graph(2))
    with pytest.raises(mw.InputError, match="use Multiplex"):
        mw.Layer.from_networkx(nx.path_graph(2), layer="x")
    with pytest.raises(mw.InputError, match="each kind of node"):
        mw.Heterogeneous.from_networkx(nx.path_graph(2))


@pytest.fixture
def modalities(cohort):
    anndata = pytest.importorskip("anndata")
    return {
        name: anndata.AnnData(table.clip(lower=0), obs=cohort.labels.to_frame("truth"))
        for name, table in cohort.tables.items()
    }


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix, sparse.csc_array])
def test_a_layer_from_anndata(modalities, store):
    data, _ = modalities.values()
    expected = mw.Layer.from_features(data.to_df(), n_neighbors=5)
    data.X = store(data.X)
    layer = mw.Layer.from_anndata(data, n_neighbors=5)
    pd.testing.assert_frame_equal(layer.to_frame(), expected.to_frame())
    pd.testing.assert_frame_equal(layer.attributes, data.obs)


def test_a_layer_from_an_embedding(modalities):
    data, _ = modalities.values()
    data.obsm["X_pca"] = data.X[:, :3]
    expected = mw.Layer.from_features(data.to_df().iloc[:, :3])
    layer = mw.Layer.from_anndata(data, use="X_pca")
    # The array and the frame can differ in memory order, and so their sums in the last digit.
    pd.testing.assert_frame_equal(layer.to_frame(), expected.to_frame(), rtol=1e-12, atol=0)
    pd.testing.assert_frame_equal(layer.attributes, data.obs)
    with pytest.raises(mw.InputError, match="use must be one of 'X_pca'"):
        mw.Layer.from_anndata(data, use="counts")
    with pytest.raises(mw.InputError, match="expected a MuData"):
        mw.Multiplex.from_mudata(data)


def test_a_mapping_of_anndata_needs_no_mudata(modalities):
    graph = mw.Multiplex.from_mudata(modalities)
    expected = mw.Multiplex.from_features({k: v.to_df() for k, v in modalities.items()})
    for name in modalities:
        pd.testing.assert_frame_equal(graph[name].to_frame(), expected[name].to_frame())


@pytest.mark.filterwarnings("ignore:::mudata", "ignore::FutureWarning")
def test_mudata_with_a_sparse_modality_in_and_the_fusion_out(modalities, cohort):
    mudata = pytest.importorskip("mudata")
    first, second = modalities
    modalities[second] = modalities[second][:9:-1].copy()
    expected = mw.fuse(mw.Multiplex.from_features({k: v.to_df() for k, v in modalities.items()}))
    modalities[first].X = sparse.csr_matrix(modalities[first].X)
    data = mudata.MuData(modalities)
    graph = mw.Multiplex.from_mudata(data)
    assert graph.presence.sum().tolist() == [60, 50]
    assert graph[first].attributes["truth"].equals(cohort.labels.rename("truth"))
    fused = mw.fuse(graph)
    assert adjusted_rand_score(*(mw.cluster(f, 3).labels for f in (fused, expected))) == 1
    result = fused.to_anndata(data)
    assert isinstance(result, mudata.MuData)
    assert result.obsp["fused_connectivities"].shape == (60, 60)
    assert "fused" not in data.uns


def test_the_graph_is_stored_as_scanpy_expects(modalities, fused):
    data = next(iter(modalities.values()))[::-1].copy()
    result = fused.to_anndata(data)
    links = result.obsp["fused_connectivities"]
    expected = fused.prune(10).to_frame().loc[data.obs_names, data.obs_names]
    np.testing.assert_array_equal(links.toarray(), expected)
    assert (links != links.T).nnz == 0
    assert not links.diagonal().any()
    assert links.data.flags.writeable
    entry = result.uns["fused"]
    assert set(entry) == {"connectivities_key", "distances_key", "params"}
    assert entry["params"]["method"] == "umap"
    assert entry["params"]["use_rep"] in result.obsm
    assert result.obs["subtype"].equals(result.obs["truth"])
    assert (list(data.obs), dict(data.uns), dict(data.obsp)) == (["truth"], {}, {})


def test_samples_on_one_side_only_are_announced(modalities, fused):
    data, _ = modalities.values()
    with pytest.warns(mw.DataWarning, match="Left out 2 nodes"):
        fused.to_anndata(data[2:])
    with pytest.warns(mw.DataWarning, match="2 observations not in the graph"):
        fused.subgraph(fused.nodes[2:]).to_anndata(data)
    with pytest.raises(mw.InputError, match="names none of the nodes"):
        ring(list("xyz")).to_anndata(data)


def test_each_layer_of_a_multiplex_gets_a_key(multiplex, tmp_path):
    anndata = pytest.importorskip("anndata")
    multiplex.to_anndata().write_h5ad(tmp_path / "g.h5ad")
    assert set(anndata.read_h5ad(tmp_path / "g.h5ad").obsp) == {
        f"{layer}_{matrix}" for layer in multiplex for matrix in ("connectivities", "distances")
    }


SCANPY = """
import sys, scanpy as sc
data = sc.read_h5ad(sys.argv[1])
sc.tl.leiden(data, neighbors_key="fused", flavor="igraph", resolution=0.3)
# PAGA fails on groups that no edge joins.
data.obs["half"] = [str(row % 2) for row in range(data.n_obs)]
data.obs["half"] = data.obs["half"].astype("category")
sc.tl.paga(data, groups="half", neighbors_key="fused")
sc.tl.umap(data, neighbors_key="fused", maxiter=30)
data.write_h5ad(sys.argv[1])
"""


@pytest.mark.skipif(not find_spec("scanpy"), reason="scanpy is not installed")
def test_scanpy_finds_the_planted_groups_on_the_fused_graph(fused, cohort, tmp_path):
    fused.to_anndata().write_h5ad(path := tmp_path / "g.h5ad")
    # Compiling umap takes far longer than interpreting it on so few samples.
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", SCANPY, path], check=True, env=environment)
    data = pytest.importorskip("anndata").read_h5ad(path)
    assert adjusted_rand_score(data.obs["leiden"], cohort.labels) > 0.9
    assert data.uns["paga"]["connectivities"].nnz
    assert silhouette_score(data.obsm["X_umap"], cohort.labels) > 0.5
