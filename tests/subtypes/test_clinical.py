import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import multiplexwalk as mw
from multiplexwalk.subtypes.count_tables import shuffled_statistics

SAMPLES = [f"p{i}" for i in range(120)]
LABELS = pd.Series(np.repeat([1, 2, 3], 40), SAMPLES)


@pytest.fixture
def clinical():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": (rng.normal(50, 10, 120) + 5 * LABELS).round(),
            "sex": rng.choice(["f", "m"], 120),
            "batch": rng.choice([10, 20, 30], 120),
            "grade": pd.Categorical(
                rng.choice(["lo", "mid", "hi"], 120), ["lo", "mid", "hi"], True
            ),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=120), "D"),
            "barcode": SAMPLES,
            "tissue": "lung",
            "empty": np.nan,
        },
        SAMPLES,
    )


def test_each_type_gets_its_test_and_matches_scipy(clinical):
    result = mw.associate(clinical[::-1], LABELS)
    ranked = clinical[["age"]].assign(
        grade=clinical["grade"].cat.codes, seen=clinical["seen"].rank()
    )
    for name, column in ranked.items():
        wanted = stats.kruskal(*(values for _, values in column.groupby(LABELS)))
        assert result.loc[name, ["statistic", "pvalue"]].tolist() == pytest.approx(list(wanted))
    for name in ("sex", "batch"):
        counts = pd.crosstab(LABELS, clinical[name])
        assert result.loc[name, "pvalue"] == pytest.approx(stats.chi2_contingency(counts).pvalue)
        assert result.loc[name, "effect"] == pytest.approx(stats.contingency.association(counts))
    assert result.index[0] == "age"
    tested = result.dropna(subset="pvalue")
    np.testing.assert_allclose(tested["fdr"], stats.false_discovery_control(tested["pvalue"]))


def test_untestable_columns_say_why(clinical):
    notes = mw.associate(clinical, LABELS).query("test == 'none'")["note"].to_dict()
    assert notes == {
        "barcode": "120 different values: ids or free text",
        "tissue": "one value only",
        "empty": "no values",
    }


def test_numbers_written_as_text_stay_numbers(clinical):
    text = clinical["age"].astype(str).mask(clinical.index == "p0", ">89")
    row = mw.associate(text, LABELS).loc["age"]
    assert row["pvalue"] == mw.associate(clinical["age"].iloc[1:], LABELS).loc["age", "pvalue"]
    assert (row["samples"], row["note"]) == (119, "left out 1 that are not numbers: '>89'")


@pytest.mark.parametrize("dtype", [object, "string", "category", "Int64", "Float64", float])
def test_storage_type_does_not_change_the_result(clinical, dtype):
    codes = clinical["batch"].astype("Int64").mask(clinical.index == "p3")
    wanted = stats.chi2_contingency(pd.crosstab(LABELS, codes)).pvalue
    assert mw.associate(codes.astype(dtype), LABELS).loc["batch", "pvalue"] == pytest.approx(wanted)


def test_thin_tables_get_exact_tests():
    rare = pd.Series(["yes"] * 3 + ["no"] * 117, SAMPLES, name="rare")
    row = mw.associate(rare, LABELS).loc["rare"]
    assert row["test"] == "permutation"
    assert row["pvalue"] == pytest.approx(39 / 119 * 38 / 118, rel=0.2)  # all three in one group
    row = mw.associate(rare, LABELS[LABELS < 3]).loc["rare"]
    assert (row["test"], row["pvalue"]) == ("Fisher", pytest.approx(39 / 79 * 38 / 78))


def test_agreement_with_known_labels_matches_scikit_learn():
    known = LABELS.map({1: "a", 2: "b", 3: "b"}).iloc[5:]
    result = mw.compare_labels(LABELS, known[::-1])
    assert result.table.to_numpy().tolist() == [[35, 0], [0, 40], [0, 40]]
    assert result.nmi == pytest.approx(normalized_mutual_info_score(LABELS.iloc[5:], known))
    assert result.ari == pytest.approx(adjusted_rand_score(LABELS.iloc[5:], known))
    assert result.n_missing == 5


def test_tables_of_other_samples_are_refused(clinical):
    with pytest.raises(mw.InputError, match="clinical table and the subtypes have no sample ids"):
        mw.associate(clinical.reset_index(), LABELS)
    with pytest.raises(mw.InputError, match="must be one column"):
        mw.compare_labels(LABELS, clinical)


def test_shuffled_tables_have_the_distribution_of_scipys():
    rows, columns = np.array([3, 9, 28]), np.array([2, 5, 13, 20])
    tables = stats.random_table(rows, columns, seed=0)
    expected = ((tables.rvs(20_000) - tables.mean()) ** 2 / tables.mean()).sum(axis=(1, 2))
    found = shuffled_statistics(rows, columns, 20_000, np.random.default_rng(0))
    assert stats.ks_2samp(found.round(6), expected.round(6)).pvalue > 0.01
