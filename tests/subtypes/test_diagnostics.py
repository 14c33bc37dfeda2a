import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import multiplexwalk as mw
from multiplexwalk.subtypes.comparison import network_dunn

LABELS = pd.Series([1, 1, 2, 2], list("abcd"))


@pytest.fixture(scope="module")
def toy():
    first = [("a", "b", 3), ("b", "c", 1), ("c", "d", 1), ("a", "a", 9)]
    layers = {"x": first, "y": [("a", "b", 1), ("a", "c", 1)]}
    return mw.Multiplex({name: mw.Layer.from_edges(edges) for name, edges in layers.items()})


@pytest.fixture(scope="module")
def cohort():
    """Layer 'all' sets three groups apart, while 'one' and 'twin' set only group 1 apart."""
    rng = np.random.default_rng(0)
    labels = pd.Series(np.arange(90) % 3 + 1, [f"s{i}" for i in range(90)])
    centres = {"all": labels - 1, "one": labels.clip(upper=2) - 1, "twin": labels.clip(upper=2) - 1}
    tables = {
        name: pd.DataFrame(
            rng.normal(size=(90, 30)) + rng.normal(0, 2, (3, 30))[rows], labels.index
        )
        for name, rows in centres.items()
    }
    survival = pd.DataFrame({"time": rng.exponential(labels), "event": 1}, labels.index)
    return tables, labels, survival


def test_support_by_hand(toy):
    support = mw.layer_support(toy, LABELS)
    expected = {"x": [1, 0.625, 0.25, 1], "y": [0, 1, 0, np.nan]}
    np.testing.assert_allclose(support.samples.loc[list("abcd")], pd.DataFrame(expected))
    np.testing.assert_allclose(support.subtypes, [[0.8125, 0.5], [0.625, 0]])
    assert mw.layer_support(toy, LABELS, n_neighbors=1).samples.loc["b", "x"] == 1
    assert "x 0.72" in repr(support)


def test_support_points_at_the_layer_behind_each_subtype(cohort):
    tables, labels, _ = cohort
    multiplex = mw.Multiplex.from_features(tables)
    support = mw.layer_support(multiplex, labels).subtypes
    assert min(support.loc[1, "one"], *support["all"]) > 0.9
    assert support.loc[[2, 3], "one"].max() < 0.45
    shuffled = labels.set_axis(np.random.default_rng(0).permutation(labels.index))
    assert mw.layer_support(multiplex, shuffled).samples.mean().abs().max() < 0.08


def test_edge_support_by_hand(toy):
    fused = mw.Layer.from_edges([("a", "b", 3), ("a", "d", 1), ("c", "d", 2), ("b", "b", 9)])
    edges = mw.edge_support(toy, fused)
    assert edges["weight"].tolist() == [3, 2, 1]
    assert edges["n_layers"].tolist() == [2, 1, 0]
    expected = [[1.75 / 3.25, 1.5 / 3.25], [1, np.nan], [0, np.nan]]
    np.testing.assert_allclose(edges[["support_x", "support_y"]], expected)
    assert mw.edge_support(toy, fused, n_neighbors=1)["weight"].tolist() == [3, 2]


def test_leaving_out_a_layer_equals_fusing_without_it(cohort):
    tables, labels, _ = cohort
    multiplex = mw.Multiplex.from_features(tables)
    weights = {"all": 2, "one": 1, "twin": 1}
    table = mw.leave_one_layer_out(multiplex, labels, layer_weights=weights)
    found = mw.cluster(mw.fuse(multiplex.drop("all")), 3).labels[labels.index]
    assert table.loc["all", "ari"] == pytest.approx(adjusted_rand_score(labels, found))
    assert table.loc["all", "nmi"] == pytest.approx(normalized_mutual_info_score(labels, found))
    assert table.loc["all", "moved"] > 15
    assert table.loc["all", "most_changed"] in (2, 3)
    assert table.loc["twin", ["ari", "moved", "lost"]].tolist() == [1, 0, 0]
    some = mw.leave_one_layer_out(multiplex, labels, layers="all", layer_weights=weights)
    assert some.to_dict() == table.loc[["all"]].to_dict()
    with pytest.raises(mw.InputError, match="'rna'"):
        mw.leave_one_layer_out(multiplex, labels, layers=["rna"])


def test_samples_of_one_layer_only_are_counted_as_lost(cohort):
    tables, labels, _ = cohort
    multiplex = mw.Multiplex.from_features({"one": tables["one"], "twin": tables["twin"][12:]})
    assert mw.leave_one_layer_out(multiplex, labels)["lost"].tolist() == [12, 0]
    assert mw.leave_one_layer_out(multiplex.select("one"), labels)["ari"].isna().all()


def test_a_fusion_that_fails_without_a_layer_is_reported(toy):
    def fusion(layers):
        raise mw.InputError("too few layers.")

    with pytest.warns(mw.DataWarning, match="without layer '[xy]'.*too few layers"):
        assert mw.leave_one_layer_out(toy, LABELS, fusion=fusion)["ari"].isna().all()


@pytest.mark.parametrize("function", [mw.layer_support, mw.edge_support, mw.leave_one_layer_out])
def test_tables_are_not_a_multiplex(cohort, function):
    with pytest.raises(mw.InputError, match="expected a Multiplex; found a dict"):
        function(*cohort[:2])


@pytest.mark.parametrize("density", [1, 0.6])
def test_network_dunn_matches_the_dense_formula(density):
    rng = np.random.default_rng(0)
    labels = np.arange(12) % 3
    same = labels[:, None] == labels
    weights = np.triu((rng.random((12, 12)) + same) * (rng.random((12, 12)) < density), 1)
    weights += weights.T + 3 * np.eye(12)
    distances = -np.log(np.maximum(weights, weights[weights > 0].min()) / 3)
    found = network_dunn(mw.Layer.from_adjacency(weights), labels)
    assert found == pytest.approx(distances[~same].min() / distances[same].max())


def test_every_method_and_layer_is_compared(cohort):
    tables, labels, survival = cohort
    table = mw.compare_methods(tables, survival, labels, n_clusters=3)
    assert list(table.index) == [*mw.fusion.METHODS, "all alone", "one alone", "twin alone"]
    assert table.notna().all(axis=None)
    assert table.loc["all alone", "ari"] == 1 > table.loc["one alone", "ari"]
    pvalue = mw.survival.logrank(survival["time"], survival["event"], labels).pvalue
    assert table.loc["all alone", "pvalue"] == pytest.approx(pvalue, rel=0.3)
    assert table["corrected_pvalue"].min() == pytest.approx(len(table) * table["pvalue"].min())


def test_several_numbers_of_clusters_get_a_row_each(cohort):
    table = mw.compare_methods(cohort[0], n_clusters=[2, 4], methods="walk", single_layers=False)
    assert list(table["n_clusters"].items()) == [("walk", 2), ("walk", 4)]


def test_methods_are_compared_on_the_same_samples(cohort):
    tables = cohort[0] | {"one": cohort[0]["one"][15:]}
    with pytest.warns(mw.DataWarning, match="75 samples of 90 have every layer"):
        assert set(mw.compare_methods(tables, methods="walk")["samples"]) == {75}
    with pytest.warns(mw.DataWarning, match="on 40 of 90 samples"):
        assert set(mw.compare_methods(cohort[0], methods="walk", max_samples=40)["samples"]) == {40}
    table = mw.compare_methods(tables, cohort[2], methods=["walk", "snf"], complete_cases=False)
    assert table.loc[["walk", "one alone"], "samples"].tolist() == [90, 75]
    assert "complete" in table.loc["snf", "note"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["pca"]}, "found 'pca'"),
        ({"n_clusters": 1}, "n_clusters"),
        ({"n_clusters": []}, "nothing to compare"),
        ({"survival": pd.DataFrame({"days": [1]})}, "columns time and event"),
        ({"labels": pd.Series([1], ["x"])}, "no sample ids in common"),
    ],
)
def test_bad_comparisons_are_named(cohort, options, message):
    with pytest.raises(mw.InputError, match=message):
        mw.compare_methods(cohort[0], **options)


def test_the_most_changed_subtype_keeps_its_name_beside_a_gap():
    cohort = mw.datasets.planted_groups(45, (20,), 3, separation=9)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(45, 9)), cohort.labels.index)
    multiplex = mw.Multiplex.from_features(cohort.tables | {"noise": noise})
    changed = mw.leave_one_layer_out(multiplex, cohort.labels)["most_changed"]
    assert changed.isna().tolist() == [False, True]
    assert str(changed.iloc[0]) in set(cohort.labels.astype(str))
