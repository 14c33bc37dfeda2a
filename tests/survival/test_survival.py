from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import multiplexwalk as mw

survival = mw.survival


@pytest.fixture
def patients(reference):
    return reference("statistics/samples")


@pytest.fixture
def columns(patients):
    return patients["time"], patients["event"], patients["group"]


@pytest.fixture
def expected(reference):
    return reference("statistics/expected")["value"]


def plain_statistic(time, event, groups):
    names = np.unique(groups)
    excess, covariance = np.zeros(len(names)), np.zeros((len(names), len(names)))
    for moment in np.unique(time[event == 1]):
        at_risk = np.array([np.sum((time >= moment) & (groups == g)) for g in names])
        died = np.array([np.sum((time == moment) & (event == 1) & (groups == g)) for g in names])
        r, d, shares = at_risk.sum(), died.sum(), at_risk / at_risk.sum()
        excess += died - d * shares
        covariance += d * (r - d) / max(r - 1, 1) * (np.diag(shares) - np.outer(shares, shares))
    return excess @ np.linalg.pinv(covariance, rcond=1e-10) @ excess


def test_logrank_matches_r(columns, expected):
    result = survival.logrank(*columns)
    assert result.statistic == pytest.approx(expected["logrank_statistic"], abs=1e-9)
    assert result.pvalue == pytest.approx(expected["logrank_pvalue"], abs=1e-9)
    assert (result.degrees_of_freedom, result.n_patients, result.n_events) == (2, 42, 32)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(0, 3)), max_size=20))
def test_logrank_matches_a_plain_loop_with_ties_and_empty_risk_sets(rows):
    time, event, groups = np.array([(2, 1, 0), (1, 0, 1), *rows]).T
    result = survival.logrank(time, event, groups, method="chi2")
    assert result.statistic == pytest.approx(plain_statistic(time, event, groups), abs=1e-8)
    assert 0 < result.pvalue <= 1


@pytest.mark.parametrize("groups", [[0, 0, 1, 1, 1, 2, 2], [2, 0, 1, 1, 1, 1, 3]])
def test_permutations_approach_the_exact_pvalue(groups):
    time, event = np.array([1, 2, 2, 4, 4, 6, 7]), np.array([0, 1, 1, 1, 0, 1, 1])
    observed = plain_statistic(time, event, np.array(groups))
    every = [plain_statistic(time, event, np.array(g)) for g in set(permutations(groups))]
    exact = np.mean(np.array(every) >= observed - 1e-9)
    estimates = [survival.logrank(time, event, groups, seed=seed).pvalue for seed in range(20)]
    assert np.mean(estimates) == pytest.approx(exact, rel=0.04)


def test_default_keeps_its_level_on_lopsided_groups_where_chi2_does_not():
    rng = np.random.default_rng(0)
    time, event = rng.exponential(size=60), rng.random(60) < 0.6
    groups = np.repeat([1, 2, 3], [54, 4, 2])
    results = [survival.logrank(time, event, rng.permutation(groups)) for _ in range(800)]
    assert 0.035 < np.mean([result.pvalue <= 0.05 for result in results]) < 0.065
    assert np.mean([result.chi2_pvalue <= 0.05 for result in results]) > 0.075


def test_tiny_pvalues_do_not_round_to_zero():
    result = survival.logrank(np.arange(400), np.ones(400), np.repeat([1, 2], 200))
    assert result.pvalue == pytest.approx(stats.chi2.sf(result.statistic, 1), rel=1e-9, abs=0)
    assert 0 < result.pvalue < 1e-100


def test_permutation_pvalue_at_its_floor_is_shown_as_a_bound():
    columns = range(30), [1] * 30, [1] * 15 + [2] * 15
    result = survival.logrank(*columns, method="permutation", max_permutations=9_999)
    assert (result.pvalue, result.pvalue_text) == (1e-4, "p ≤ 0.0001")


def test_result_ignores_row_order_group_names_and_threads(columns):
    time, event, groups = columns
    options = {"method": "permutation"}
    first = survival.logrank(time, event, groups, n_jobs=1, **options)
    renamed = groups.map({1: "z", 2: "a", 3: "m"}).sample(frac=1, random_state=0)
    second = survival.logrank(time[::-1], event.astype(bool), renamed, n_jobs=2, **options)
    assert second.pvalue == first.pvalue
    assert second.statistic == pytest.approx(first.statistic)


def test_patients_without_follow_up_are_left_out_and_counted(columns):
    time, event, groups = columns
    result = survival.logrank(
        time.iloc[1:].mask(time.index[1:] == "s01"), event.drop("s02"), groups
    )
    rest = survival.logrank(time.iloc[3:], event.iloc[3:], groups.iloc[3:])
    assert (result.n_missing, result.n_patients, result.statistic) == (3, 39, rest.statistic)
    assert "3 without follow-up" in repr(result)


def test_gaps_in_nullable_columns_are_missing_follow_up():
    time, event = pd.array([1, None, 3, 4], "Int64"), pd.array([True, True, None, False])
    assert survival.logrank(time, event, list("aabb")).n_missing == 2


def test_durations_and_nullable_columns_are_read(columns, expected):
    time, event, groups = columns
    result = survival.logrank(
        pd.to_timedelta(time, "D"), event.astype("boolean"), groups.astype("category")
    )
    assert result.statistic == pytest.approx(expected["logrank_statistic"])


@pytest.mark.parametrize(
    ("time", "event", "groups", "message"),
    [
        ([1, -2, 3], [1, 1, 0], [1, 2, 2], "time -2 of sample 1 is negative"),
        ([1, np.inf, 3], [1, 1, 0], [1, 2, 2], "inf of sample 1 is not a finite"),
        ([1, "soon", 3], [1, 1, 0], [1, 2, 2], "'soon' of sample 1"),
        ([1, 2, 3], [1, 2, 1], [1, 2, 2], "event code 2 is not understood"),
        ([1, 2, 3], [1, "lost", 1], [1, 2, 2], "event code 'lost'"),
        ([1, 2, 3], [0, 0, 0], [1, 2, 2], "no events among the 3 patients"),
        ([1, 2, 3], [1, 1], [1, 2, 2], "event has 2 values for 3 patients"),
        (pd.Series([1, 2], ["a", "b"]), [1, 1], pd.Series([1, 2], ["c", "d"]), "no sample ids in"),
        (pd.Series([1, 2], ["a", "a"]), [1, 1], [1, 2], "repeated: 'a'"),
    ],
)
@pytest.mark.parametrize("function", ["logrank", "kaplan_meier", "pairwise_logrank"])
def test_bad_survival_is_named(function, time, event, groups, message):
    with pytest.raises(mw.InputError, match=message):
        getattr(survival, function)(time, event, groups)


def test_one_group_cannot_be_tested():
    with pytest.raises(mw.InputError, match="at least two groups"):
        survival.logrank([1, 2], [1, 1], ["a", "a"])


def test_kaplan_meier_matches_r(columns, reference):
    expected = reference("statistics/kaplan_meier", index_col=["group", "time"])
    curves = survival.kaplan_meier(*columns).curves.query("events > 0").set_index(["group", "time"])
    np.testing.assert_allclose(curves[expected.columns], expected, atol=1e-9)


def test_medians_and_numbers_at_risk():
    fit = survival.kaplan_meier([1, 2, 4, 9, 3, 5, 6], [1, 1, 1, 1, 1, 0, 0], list("aaaabbb"))
    np.testing.assert_array_equal(fit.medians["median"], [3, np.nan])
    assert fit.at_risk([0, 4, 7, 10]).to_numpy().tolist() == [[4, 2, 1, 0], [3, 2, 0, 0]]


def test_pairwise_tests_match_scipy(patients, columns):
    table = survival.pairwise_logrank(*columns, method="chi2")
    data = {
        group: stats.CensoredData.right_censored(rows["time"], rows["event"] == 0)
        for group, rows in patients.groupby("group")
    }
    pvalues = [stats.logrank(data[a], data[b]).pvalue for a, b in [(1, 2), (1, 3), (2, 3)]]
    np.testing.assert_allclose(table["pvalue"], pvalues)
    np.testing.assert_allclose(table["fdr"], stats.false_discovery_control(pvalues))


def test_holm_correction_skips_gaps():
    corrected = survival.correct_pvalues({"a": 0.01, "b": np.nan, "c": 0.04, "d": 0.03})
    np.testing.assert_allclose(corrected[list("abcd")], [0.03, np.nan, 0.06, 0.06])


def test_table_over_groupings_carries_the_correction(patients, columns, expected):
    groupings = {"given": patients["group"], "age": patients["age"] > 55, "one": [1] * 42}
    table = survival.logrank_table(*columns[:2], groupings)
    assert table.loc["given", "corrected_pvalue"] == pytest.approx(2 * expected["logrank_pvalue"])
    assert np.isnan(table.loc["one", "pvalue"])


def test_treatment_arms_are_compared_within_each_subtype():
    rng = np.random.default_rng(1)
    groups = pd.Series(np.repeat([1, 2, 3], [100, 100, 5]))
    arms = pd.Series(["no", "yes"] * 100 + [None] * 5)
    time = pd.Series(rng.exponential(np.where((groups == 1) & (arms == "yes"), 4, 1)))
    table = survival.treatment_effects(time, np.ones(205), groups, arms[::-1])
    pvalues = [stats.logrank(*time[groups == g].to_numpy().reshape(-1, 2).T).pvalue for g in (1, 2)]
    np.testing.assert_allclose(table["fdr"].loc[[1, 2]], stats.false_discovery_control(pvalues))
    assert table.loc[1, "median_yes"] == pytest.approx(time[1:100:2].median())
    assert (table.loc[3, "unknown"], table.loc[3, "method"]) == (5, "none")
    with pytest.raises(mw.InputError, match="Untreated patients need a value"):
        survival.treatment_effects(time, np.ones(205), groups, arms.where(arms == "yes"))


class TestHazardRatios:
    @pytest.fixture(autouse=True)
    def _needs_statsmodels(self):
        pytest.importorskip("statsmodels")

    def test_match_r(self, patients, columns, expected):
        table = survival.hazard_ratios(*columns, patients[["age"]][::-1]).table
        wanted = expected[["cox_group2", "cox_group3", "cox_age"]]
        np.testing.assert_allclose(table["coefficient"], wanted, atol=1e-7)
        assert table.index.tolist() == ["subtype 2", "subtype 3", "age"]

    def test_text_covariates_and_gaps(self, patients, columns):
        old = (patients["age"] > 45).iloc[2:]
        words = survival.hazard_ratios(*columns, old.map({True: "old", False: "young"}))
        numbers = survival.hazard_ratios(*columns, 1 - old.astype(int))
        assert (words.n_missing, words.table.loc["age: young", "against"]) == (2, "age: old")
        np.testing.assert_allclose(words.table["upper"], numbers.table["upper"])

    def test_another_reference_inverts_the_ratio(self, columns):
        forward = survival.hazard_ratios(*columns).table.loc["subtype 3", "hazard_ratio"]
        back = survival.hazard_ratios(*columns, reference=3).table.loc["subtype 1", "hazard_ratio"]
        assert forward * back == pytest.approx(1)

    def test_group_without_events_has_no_ratio(self, columns):
        time, event, groups = columns
        with pytest.warns(mw.DataWarning, match="'subtype 1', whose patients have no events"):
            table = survival.hazard_ratios(time, event * (groups != 1), groups).table
        rest = survival.hazard_ratios(time, event, groups[groups != 1]).table
        np.testing.assert_allclose(table["hazard_ratio"], [np.nan, *rest["hazard_ratio"]])

    def test_models_without_an_answer_are_refused(self, columns):
        time, _, groups = columns
        with pytest.raises(mw.InputError, match="'group' adds nothing"):
            survival.hazard_ratios(*columns, groups)
        with pytest.raises(mw.ConvergenceError, match="no finite estimate"):
            survival.hazard_ratios(range(20), [1] * 20, [1] * 10 + [2] * 10)
        with pytest.raises(mw.InputError, match="not numeric and has 42 values"):
            survival.hazard_ratios(*columns, time.index.to_series())
