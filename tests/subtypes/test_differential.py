import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import multiplexwalk as mw

LABELS = pd.Series(np.repeat([1, 2, 3], [30, 20, 7]), [f"s{i}" for i in range(57)])


@pytest.fixture
def tables():
    rng, shift = np.random.default_rng(0), LABELS.to_numpy()[:, None] * np.linspace(0, 1, 12)
    measured = (rng.normal(size=shift.shape) + shift).round(1)
    measured[rng.random(shift.shape) < 0.1] = np.nan
    mutated = (rng.random(shift.shape) < 0.1 + shift / 4).astype(float)
    mutated[:3, 0] = np.nan
    return {
        name: pd.DataFrame(values, LABELS.index).add_prefix("f")
        for name, values in {"protein": measured, "mutations": mutated}.items()
    }


def sides(table, row):
    values = table[row.feature].dropna()
    is_member = LABELS[values.index] == row.subtype
    return values[is_member], values[~is_member]


def test_measured_features_match_scipy_with_ties_and_gaps(tables):
    found = mw.differential(tables, LABELS).query("layer == 'protein'")
    assert len(found) == 36
    assert found[["frequency", "frequency_rest"]].isna().all(axis=None)
    for row in found.itertuples():
        own, rest = sides(tables["protein"], row)
        test = stats.mannwhitneyu(own, rest, method="asymptotic")
        assert row.pvalue == pytest.approx(test.pvalue, rel=1e-9)
        assert row.auc == pytest.approx(test.statistic / len(own) / len(rest))
        assert row.effect == pytest.approx(own.mean() - rest.mean())
        assert row.n_samples == len(own)


def test_mutations_get_frequencies_and_fishers_test(tables):
    found = mw.differential(tables, LABELS).query("layer == 'mutations'")
    assert len(found) == 36
    for row in found.itertuples():
        own, rest = sides(tables["mutations"], row)
        counts = [[side.eq(1).sum(), side.eq(0).sum()] for side in (own, rest)]
        assert row.pvalue == pytest.approx(stats.fisher_exact(counts).pvalue, rel=1e-9)
        assert (row.frequency, row.frequency_rest) == pytest.approx((own.mean(), rest.mean()))


def test_fdr_is_within_each_subtype_and_layer_and_the_best_come_first(tables):
    found = mw.differential(tables, LABELS)
    for _, own in found.groupby(["subtype", "layer"]):
        np.testing.assert_allclose(own["fdr"], stats.false_discovery_control(own["pvalue"]))
    assert found.groupby("subtype")["pvalue"].is_monotonic_increasing.tolist() == [True] * 3


def test_counts_give_log2_fold_changes_whatever_the_depth():
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(6, 1.5, 300), (len(LABELS), 1))
    means[:, 0] = np.where(LABELS == 3, 2000, 500)
    counts = rng.poisson(means * np.where(LABELS == 3, 3, 1)[:, None])
    found = mw.differential(pd.DataFrame(counts, LABELS.index).add_prefix("g"), LABELS)
    effects = found.query("subtype == 3").set_index("feature")["effect"]
    assert effects["g0"] == pytest.approx(2, abs=0.1)
    assert effects.abs().median() < 0.05


def test_a_subtype_that_lacks_a_layer_has_no_figures_and_a_constant_no_evidence(tables):
    tables["protein"] = tables["protein"][LABELS != 3].assign(flat=2.5)
    found = mw.differential(tables, LABELS).query("layer == 'protein'")
    lacking = found.query("subtype == 3")
    assert lacking["n_samples"].tolist() == [0] * 13
    assert lacking[["effect", "auc", "pvalue", "fdr"]].isna().all(axis=None)
    flat = found.query("subtype != 3 and feature == 'flat'")
    assert flat[["effect", "auc", "pvalue"]].to_numpy().tolist() == [[0, 0.5, 1]] * 2


def test_a_sparse_table_gives_the_same(tables):
    values, labels = tables["mutations"].fillna(0).to_numpy(), LABELS.tolist()
    pd.testing.assert_frame_equal(
        mw.differential(sparse.csr_array(values), labels), mw.differential(values, labels)
    )


def test_order_names_blocks_and_threads_change_nothing(tables, monkeypatch):
    names = {1: "z", 2: "m", 3: "a"}
    expected = mw.differential(tables, LABELS, n_jobs=1)
    expected["subtype"] = expected["subtype"].map(names)
    monkeypatch.setattr("multiplexwalk.subtypes.feature_blocks._BLOCK_VALUES", 1)
    turned = {name: table.iloc[::-1, ::-1] for name, table in reversed(tables.items())}
    pd.testing.assert_frame_equal(
        mw.differential(turned, LABELS.map(names), n_jobs=2),
        expected.sort_values("subtype", kind="stable", ignore_index=True),
    )
