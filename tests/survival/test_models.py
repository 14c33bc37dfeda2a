"""Cox models and stratified tests, against statsmodels and direct computation."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import survdiff

import multiplexwalk as mw

survival = mw.survival


def cohort(n=240):
    """Tied times, centres with their own baselines, and a treatment that helps only group c."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "group": rng.choice(list("abc"), n, p=[0.5, 0.3, 0.2]),
            "age": rng.normal(60, 10, n).round(),
            "centre": rng.integers(3, size=n),
            "treated": rng.choice(["no", "yes"], n),
            "event": (rng.random(n) < 0.7).astype(int),
        }
    )
    helped = table["group"].eq("c") & table["treated"].eq("yes")
    risk = 0.6 * table["group"].eq("b") + 0.03 * (table["age"] - 60) + table["centre"] / 2 - helped
    return table.assign(time=np.ceil(20 * rng.exponential(np.exp(-risk))))


def columns(table):
    return table["time"], table["event"], table["group"]


def design(table, groups="bc"):
    return np.column_stack([*(table["group"] == name for name in groups), table["age"]])


def peer(table, terms, strata=None, **options):
    strata = None if strata is None else strata.to_numpy()
    time, event = table["time"].to_numpy(), table["event"].to_numpy()
    return PHReg(time, terms, event, strata=strata, ties="efron").fit(**options)


def assert_matches(model, whole, null):
    rows, freedom = slice(len(model.table)), len(whole.params) - len(null.params)
    expected = [whole.params, whole.bse, whole.pvalues, *np.exp(whole.conf_int()).T]
    found = model.table[["coefficient", "standard_error", "pvalue", "lower", "upper"]]
    np.testing.assert_allclose(found, np.transpose(expected)[rows], rtol=1e-5)
    statistic = 2 * (whole.llf - null.llf)
    assert (model.statistic, model.degrees_of_freedom) == (pytest.approx(statistic), freedom)
    assert model.pvalue == pytest.approx(stats.chi2.sf(statistic, freedom), rel=1e-5, abs=0)


@pytest.mark.parametrize(("n", "by"), [(240, None), (240, "centre"), (6000, None)])
def test_cox_matches_statsmodels_on_every_patient(n, by):
    table = cohort(n)
    strata = table.get(by)
    model = survival.hazard_ratios(*columns(table), table["age"], strata=strata)
    assert (model.n_patients, model.n_events) == (n, table["event"].sum())
    assert_matches(model, *(peer(table, design(table, own), strata) for own in ("bc", "")))


def test_a_chosen_reference_matches_statsmodels():
    table = cohort()
    model = survival.hazard_ratios(*columns(table), table["age"], reference="b")
    assert model.table["against"].tolist()[:2] == ["subtype b"] * 2
    assert_matches(model, peer(table, design(table, "ac")), peer(table, design(table, "")))
    with pytest.raises(mw.InputError, match="reference must be a group with events"):
        survival.hazard_ratios(*columns(table), reference="d")


@pytest.mark.parametrize("by", [None, "centre"])
def test_interaction_matches_statsmodels(by):
    table = cohort()
    strata, treated = table.get(by), table["treated"] == "yes"
    model = survival.treatment_interaction(
        *columns(table), table["treated"], table["age"], strata=strata
    )
    within = [treated & (table["group"] == name) for name in "abc"]
    fits = (
        peer(table, np.column_stack([*own, design(table)]), strata) for own in (within, [treated])
    )
    assert model.table.index.tolist() == [f"yes in subtype {name}" for name in "abc"]
    assert_matches(model, *fits)


@pytest.mark.parametrize("arm", ["no", "yes"])
def test_a_group_with_one_arm_has_no_effect_and_no_degree_of_freedom(arm):
    table = cohort()
    table.loc[table["group"] == "a", "treated"] = arm
    model = survival.treatment_interaction(*columns(table), table["treated"], table["age"])
    within = [table["treated"].eq("yes") & table["group"].eq(name) for name in "bc"]
    whole = peer(table, np.column_stack([*within, design(table)]))
    np.testing.assert_allclose(model.table["coefficient"], [np.nan, *whole.params[:2]], rtol=1e-5)
    assert model.degrees_of_freedom == 1


def test_a_group_without_events_has_no_ratio_and_leaves_the_others_theirs():
    table = cohort()
    table.loc[table["group"] == "c", "event"] = 0
    with pytest.warns(mw.DataWarning, match="no hazard ratio for 'subtype c'"):
        model = survival.hazard_ratios(*columns(table), table["age"])
    rest = table.query("group != 'c'")
    expected = np.insert(peer(rest, design(rest, "b")).params, 1, np.nan)
    np.testing.assert_allclose(model.table["coefficient"], expected, rtol=1e-5)


@pytest.mark.parametrize("by", [None, "centre"])
def test_concordance_is_the_share_of_pairs_in_the_right_order(by):
    table = cohort()
    model = survival.hazard_ratios(*columns(table), table["age"], strata=table.get(by))
    time, event = table["time"].to_numpy(), table["event"].to_numpy(bool)
    is_pair = event[:, None] & ((time[:, None] < time) | (time[:, None] == time) & ~event)
    if by:
        is_pair &= np.equal.outer(*[table[by].to_numpy()] * 2)
    risks = (design(table) * model.table["coefficient"].to_numpy()).sum(axis=1)
    for found, own in (model.concordance, risks), (model.baseline_concordance, table["age"].values):
        assert found == pytest.approx((np.sign(own[:, None] - own)[is_pair].mean() + 1) / 2)


def test_proportionality_is_the_score_test_for_terms_that_change_with_time():
    table = cohort(120)
    model = survival.hazard_ratios(*columns(table), table["age"])
    terms, time, event = design(table), table["time"].to_numpy(), table["event"].to_numpy(bool)
    risks = np.exp(terms @ model.table["coefficient"].to_numpy())
    score, information, alive = np.zeros(6), np.zeros((6, 6)), 1.0
    for moment in np.unique(time[event]):
        both, died = np.hstack([terms, terms * (1 - alive)]), event & (time == moment)
        score += both[died].sum(axis=0)
        for gone in np.arange(died.sum()) / died.sum():
            weights = risks * (time >= moment) * (1 - gone * died)
            score -= np.average(both, axis=0, weights=weights)
            information += np.cov(both.T, aweights=weights, ddof=0)
        alive *= 1 - died.sum() / (time >= moment).sum()
    for name, added in {"subtype": [3, 4], "age": [5], "all": [3, 4, 5]}.items():
        own = [0, 1, 2, *added]
        statistic = score[own] @ np.linalg.solve(information[np.ix_(own, own)], score[own])
        expected = [statistic, len(added), stats.chi2.sf(statistic, len(added))]
        assert model.proportionality.loc[name].tolist() == pytest.approx(expected, rel=1e-4)


def test_crossing_hazards_are_blamed_on_the_subtypes():
    rng, groups = np.random.default_rng(0), np.repeat([1, 2], 150)
    time, age = rng.weibull(np.where(groups == 1, 0.7, 2.5)), pd.Series(rng.normal(size=300))
    model = survival.hazard_ratios(time, np.ones(300), groups, age.rename("age"))
    pvalues = model.proportionality["pvalue"]
    assert pvalues[["subtype", "all"]].max() < 1e-6
    assert pvalues["age"] > 0.05


def test_stratified_logrank_matches_statsmodels():
    table = cohort()
    arrays = (own.to_numpy() for own in columns(table))
    statistic, pvalue = survdiff(*arrays, strata=table["centre"].to_numpy())
    found = survival.logrank(*columns(table), strata=table["centre"], method="chi2")
    assert (found.statistic, found.pvalue) == pytest.approx((statistic, pvalue))


def test_shuffles_stay_within_strata():
    # In each of four pairs, a dies first: 2 of the 16 arrangements are as extreme.
    patients = range(8), [1] * 8, list("abababab")
    tests = [
        survival.logrank(*patients, strata=np.repeat(range(4), 2), seed=seed) for seed in range(10)
    ]
    assert np.mean([test.pvalue for test in tests]) == pytest.approx(2 / 16, rel=0.1)


def test_pvalues_beyond_the_shuffles_are_those_of_the_likelihood_ratio():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [170, 30])
    draws, pvalues = rng.exponential(size=200), []
    for ratio in (6, 12, 24):
        table = pd.DataFrame({"time": draws / ratio**groups, "event": 1, "group": groups})
        found = survival.logrank(*columns(table))
        fit = peer(table, groups[:, None].astype(float), start_params=np.log([ratio]))
        expected = stats.chi2.sf(2 * (fit.llf - fit.model.loglike(np.zeros(1))), 1)
        assert found.method == "likelihood_ratio"
        assert found.pvalue == pytest.approx(expected, rel=1e-5, abs=0)
        assert found.pvalue_text == f"p = {expected:.2g}"
        pvalues.append(found.pvalue)
    assert 1e-6 > pvalues[0] > pvalues[1] > pvalues[2] > 0


def test_no_pvalue_is_below_the_chance_of_the_arrangement():
    found = survival.logrank(range(30), [1] * 30, [1] * 15 + [2] * 15)
    assert found.pvalue == pytest.approx(2 / comb(30, 15), rel=1e-9, abs=0)


def test_order_names_and_units_change_no_model():
    table = cohort()
    turned = table.sample(frac=1, random_state=0)
    turned["group"] = turned["group"].map({"a": "z", "b": "m", "c": "k"})
    turned[["time", "age"]] *= 365.25
    first, second = (
        survival.hazard_ratios(*columns(own), own["age"], strata=own["centre"], reference=name)
        for own, name in ((table, "a"), (turned, "z"))
    )
    np.testing.assert_allclose(second.table["pvalue"].iloc[[1, 0, 2]], first.table["pvalue"], 1e-6)
    assert (second.pvalue, second.concordance) == pytest.approx((first.pvalue, first.concordance))
    pd.testing.assert_frame_equal(second.proportionality, first.proportionality)


def test_a_covariate_called_subtype_is_tested_apart_from_the_subtypes():
    table = cohort()
    model = survival.hazard_ratios(*columns(table), table["treated"].rename("subtype"))
    freedom = model.proportionality["degrees_of_freedom"].to_dict()
    assert freedom == {"subtype": 2, "subtype (covariate)": 1, "all": 3}
