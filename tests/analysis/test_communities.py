"""Multilayer modularity, and the groups that it finds."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import multiplexwalk as mw
from tests.analysis.conftest import disguised, plain_graph, random_layer, random_multiplex

GROUPS = np.arange(480) % 6


def planted(partitions, degree, noise, seed=0):
    """A layer for each partition. The share `noise` of its edges ignores the groups."""
    rng, layers = np.random.default_rng(seed), {}
    for number, groups in enumerate(partitions):
        is_together = groups[:, None] == groups
        chances = (1 - noise) * is_together / is_together.sum(axis=1) + noise / len(groups)
        edges = np.triu(rng.random(chances.shape) < degree * chances, 1)
        layers[f"l{number}"] = mw.Layer.from_adjacency((edges | edges.T).astype(float))
    return mw.Multiplex(layers)


def sets(labels):
    return [set(members) for members in labels.groupby(labels).groups.values()]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_one_layer_has_networkxs_modularity_and_does_as_well_as_its_louvain(directed, resolution):
    edges = random_layer(0, 200, directed=directed).edge_table()
    edges.loc[len(edges)] = "n001", "n001", 3.0
    graph = plain_graph(layer := mw.Layer.from_edges(edges, directed=directed, nodes=["alone"]))
    found = mw.communities(layer, resolution=resolution)
    assert found.modularity == pytest.approx(
        nx.community.modularity(graph, sets(found.labels), resolution=resolution)
    )
    theirs = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
    assert found.modularity >= nx.community.modularity(graph, theirs, resolution=resolution)
    assert all(nx.is_connected(graph.subgraph(own).to_undirected()) for own in sets(found.labels))
    assert found.sizes.is_monotonic_decreasing
    assert found.sizes.index.tolist() == list(range(1, len(found.sizes) + 1))


def test_the_karate_club_reaches_its_known_optimum():
    layer = mw.Layer.from_networkx(nx.karate_club_graph())
    assert mw.communities(layer, weighted=False).modularity == pytest.approx(0.4198, abs=1e-4)


@pytest.mark.parametrize("coupling", [0, 0.5, None])
@pytest.mark.parametrize("directed", [False, True])
def test_modularity_is_muchas(directed, coupling):
    mx = random_multiplex(directed=directed)
    found = mw.communities(mx, coupling=coupling, resolution=1.2)
    inside = total = 0
    for name, layer in mx.items():
        a = layer.to_frame().to_numpy() / layer.adjacency.data.mean()
        labels = found.copies[name][layer.nodes].to_numpy()
        excess = a - 1.2 * np.outer(a.sum(axis=1), a.sum(axis=0)) / a.sum()
        inside, total = inside + excess[labels[:, None] == labels].sum(), total + a.sum()
        of_nodes = found.labels[layer.nodes].to_numpy()
        assert found.layer_modularity[name] == pytest.approx(
            excess[of_nodes[:, None] == of_nodes].sum() / a.sum()
        )
    for _, own in found.copies.groupby("node"):
        inside += found.coupling * ((own.to_numpy()[:, None] == own.to_numpy()).sum() - len(own))
        total += found.coupling * len(own) * (len(own) - 1)
    assert found.modularity == pytest.approx(inside / total)


@pytest.mark.parametrize(
    ("partitions", "degree", "noise", "truth"),
    [
        pytest.param([GROUPS] * 5, 4, 0.6, GROUPS, id="sparse layers"),
        pytest.param([GROUPS] * 3, 20, 0.75, GROUPS, id="noisy layers"),
        pytest.param(
            [np.where(i == GROUPS // 2, GROUPS, -1) for i in range(3)],
            16,
            0.15,
            GROUPS,
            id="each sees two",
        ),
        pytest.param(
            [np.arange(480) % 2, np.arange(480) % 4 // 2],
            12,
            0.1,
            np.arange(480) % 4,
            id="crossed splits",
        ),
    ],
)
def test_groups_that_no_single_layer_shows(partitions, degree, noise, truth):
    mx = planted(partitions, degree, noise)
    assert adjusted_rand_score(truth, mw.communities(mx).labels) > 0.9
    assert all(adjusted_rand_score(truth, mw.communities(own).labels) < 0.55 for own in mx.values())


def test_copies_follow_their_layer_where_it_disagrees():
    moved = np.where(np.arange(480) < 60, (GROUPS + 1) % 6, GROUPS)
    found = mw.communities(mx := planted([GROUPS, GROUPS, moved], 12, 0.2))
    assert adjusted_rand_score(GROUPS, found.labels) > 0.97
    assert adjusted_rand_score(moved, found.copies["l2"]) > 0.97
    assert (found.copies["l0"] == found.labels).mean() > 0.98
    assert adjusted_rand_score(moved != GROUPS, found.flexibility > 0) > 0.9
    described = mx.with_attributes(found.labels).with_attributes(found.copies)
    assert described["l2"].attributes["layer_community"].tolist() == found.copies["l2"].tolist()
    assert not mw.communities(mx, coupling=100).flexibility.any()
    only_the_last = mw.communities(mx, layer_weights={"l0": 0, "l1": 0})
    assert adjusted_rand_score(moved, only_the_last.labels) > 0.97


def test_names_order_and_units_change_nothing():
    other, names = disguised(mx := random_multiplex(n=150, degree=6))
    ours, theirs = mw.communities(mx), mw.communities(other)
    assert theirs.labels[names].tolist() == ours.labels.tolist()
    assert theirs.modularity == pytest.approx(ours.modularity)
    assert mw.communities(mx, n_jobs=1).copies.equals(ours.copies)


def test_cluster_points_here_when_a_network_has_hubs_and_fragments():
    graph = nx.disjoint_union_all(
        [nx.barabasi_albert_graph(900, 2, seed=0), *[nx.path_graph(3)] * 20]
    )
    with pytest.warns(mw.DataWarning, match=r"900 of the 960 nodes.*mw\.communities"):
        found = mw.cluster(mw.fuse(mw.Multiplex({"ppi": mw.Layer.from_networkx(graph)})))
    assert repr(found).endswith("nodes>")
    assert mw.communities(mw.Layer.from_networkx(graph)).sizes.max() < 200


def test_bad_requests():
    with pytest.raises(mw.InputError, match="no edges"):
        mw.communities(mw.Layer.from_edges([], nodes=["a"]))
    with pytest.raises(mw.InputError, match="give one kind"):
        mw.communities(mw.datasets.simulated_genes().network)
    with pytest.raises(mw.InputError, match="a Layer or a Multiplex"):
        mw.communities(pd.DataFrame())
