import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import multiplexwalk as mw


def subtype(tables, n_clusters=None, **options):
    fused = mw.fuse(mw.Multiplex.from_features(tables), **options)
    return mw.cluster(fused, n_clusters).labels.sort_index()


def test_three_acc_subtypes_differ_in_survival():
    acc = mw.datasets.load_acc()
    labels = subtype(acc.tables, 3)
    assert len(labels) == 92
    assert mw.survival.logrank(acc.survival["time"], acc.survival["event"], labels).pvalue < 0.01


def test_layers_of_noise_are_named_and_cost_nothing():
    tables, rng = mw.datasets.load_acc().tables, np.random.default_rng(0)
    rna = tables["mrna"]
    extra = {f"bad{i}": pd.DataFrame(rng.normal(size=rna.shape), rna.index) for i in range(2)}
    with pytest.warns(mw.DataWarning, match=r"'bad0', 'bad1': no structure.*left out"):
        labels = subtype(tables | extra)
    pd.testing.assert_series_equal(labels, subtype(tables))


def test_a_layer_with_shuffled_ids_is_kept_and_named():
    tables = mw.datasets.load_acc().tables
    shuffled = tables["mrna"].set_axis(np.random.default_rng(0).permutation(tables["mrna"].index))
    with pytest.warns(mw.DataWarning, match=r"^'odd': no agreement.*kept.*ids may be shuffled"):
        weights = mw.fuse(mw.Multiplex.from_features(tables | {"odd": shuffled})).info
    weights = weights["layer_weights"]
    assert 0 < weights["odd"] == min(weights.values())


@pytest.mark.filterwarnings("ignore::multiplexwalk.DataWarning")
@pytest.mark.parametrize("width", [10, 300])
@pytest.mark.parametrize(
    "shifts",
    [
        [[1, -1, 0], [0, 1, -1], [-1, 0, 1]],
        [[2, 0, 0], [0, 2, 0]],
        [[1, 1, -1, -1], [1, -1, 1, -1]],
        [[-2, 0, 2], [-2, 0, 2]],
    ],
    ids=["pairs", "one each", "crossed", "in a line"],
)
def test_layers_that_separate_different_groups_add_up(shifts, width):
    rng = np.random.default_rng(0)
    groups = np.arange(180) % len(shifts[0])
    step = (4 + width**0.25) / width**0.5
    tables = {
        str(i): rng.normal(size=(180, width)) + step * np.array(shift)[groups, None]
        for i, shift in enumerate(shifts)
    }
    assert adjusted_rand_score(groups, subtype(tables)) > 0.95


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("assays", [["110", "101", "011", "111"], ["100", "111", "001", "110"]])
def test_samples_do_not_group_by_their_assays(assays, seed):
    cohort = mw.datasets.planted_groups(300, (60, 60, 60), 3, seed=seed)
    patterns = np.random.default_rng(seed).choice(assays, 300)
    tables = {
        name: table[[pattern[i] == "1" for pattern in patterns]]
        for i, (name, table) in enumerate(cohort.tables.items())
    }
    labels = subtype(tables)
    assert adjusted_rand_score(cohort.labels, labels) > 0.9
    assert adjusted_rand_score(patterns, labels) < 0.02


@pytest.mark.parametrize("coupling", [mw.IdentityCoupling(), mw.NeighborCoupling()])
@pytest.mark.parametrize("separation", [3.5, 7])
def test_the_sparse_route_finds_the_subtypes_of_the_exact_one(separation, coupling):
    tables = mw.datasets.planted_groups(1200, (50, 50, 30), 4, separation=separation).tables
    tables["layer3"] = tables["layer3"][200:]
    multiplex = mw.Multiplex.from_features(tables, coupling=coupling)
    local, exact = mw.fuse(multiplex), mw.fuse(multiplex, route="closed_form")
    assert local.info["route"] == "sparse"
    assert local.n_edges < exact.n_edges / 5
    assert 0 < local.info["dropped_mass"] < 0.1
    assert adjusted_rand_score(mw.cluster(local, 4).labels, mw.cluster(exact, 4).labels) > 0.97


def test_a_large_table_is_reduced_to_its_signal():
    cohort = mw.datasets.planted_groups(1500, (200, 200), 12, separation=10)
    multiplex = mw.Multiplex.from_features(cohort.tables)
    assert multiplex["layer1"].info["n_components"] == 11
    assert adjusted_rand_score(cohort.labels, mw.cluster(mw.fuse(multiplex)).labels) > 0.99


def test_threads_do_not_change_the_result():
    tables = mw.datasets.planted_groups(1500, (30, 30)).tables
    one, two = (mw.fuse(mw.Multiplex.from_features(tables, n_jobs=n), n_jobs=n) for n in (1, 2))
    assert abs(one.adjacency - two.adjacency).max() < 1e-5


def test_weak_layers_of_a_large_cohort_are_told_from_noise():
    tables = mw.datasets.planted_groups(3000, (50, 50, 30), 4, separation=2.3).tables
    tables["noise"] = mw.datasets.planted_groups(3000, (50,), separation=0, seed=1).tables["layer1"]
    with pytest.warns(mw.DataWarning, match="^'noise': no structure"):
        weights = mw.fuse(mw.Multiplex.from_features(tables)).info["layer_weights"]
    assert weights.pop("noise") == 0
    assert min(weights.values()) > 0.2


def test_a_layer_without_edges_does_no_harm():
    cohort = mw.datasets.planted_groups(90)
    layers = dict(mw.Multiplex.from_features(cohort.tables))
    layers["empty"] = mw.Layer.from_edges([], nodes=cohort.labels.index)
    assert adjusted_rand_score(cohort.labels, mw.cluster(mw.fuse(layers)).labels) == 1


def test_a_pair_of_layers_agrees_as_it_does_without_the_other_layers():
    cohort = mw.datasets.planted_groups(150, (20, 20, 20, 20))
    tables = {n: t.iloc[10 * i :] for i, (n, t) in enumerate(cohort.tables.items())}
    multiplex = mw.Multiplex.from_features(tables)
    table = multiplex.agreement().set_index(["layer", "other"])
    assert len(table) == 6
    for pair, row in table.iterrows():
        first, second = (multiplex[name] for name in pair)
        shared = first.aligned(second.nodes).multiply(second.adjacency).nnz // 2
        assert (row["samples"], row["shared_edges"]) == (len(second), shared)
        (alone,) = mw.Multiplex({"x": first, "y": second}).agreement().to_numpy()
        np.testing.assert_allclose(row, alone[2:].astype(float), rtol=1e-6)
