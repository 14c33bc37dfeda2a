import numpy as np
import pandas as pd
import pytest
from scipy import stats

import multiplexwalk as mw

LABELS = pd.Series(np.repeat([1, 2, 3], [60, 40, 30]), [f"s{i}" for i in range(130)])


@pytest.fixture
def clinical():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": 50 + 3 * LABELS + rng.normal(0, 8, 130),
            "sex": np.where(rng.random(130) < LABELS / 4, "F", "M"),
            "barcode": LABELS.index,
        }
    )
    table.iloc[:4, 0] = np.nan
    table.iloc[-3:, 1] = None
    return table


def described(clinical, labels=LABELS):
    return mw.clinical_table(clinical, labels).set_index(["characteristic", "level"])


def test_numbers_get_quartiles_and_the_kruskal_wallis_test(clinical):
    table, ages = described(clinical), clinical["age"].dropna()
    row, parts = table.loc["age", "median (quartiles)"], dict(list(ages.groupby(LABELS)))
    for name, values in (parts | {"all": ages}).items():
        assert row[name] == "{:.3g} ({:.3g} to {:.3g})".format(*np.percentile(values, [50, 25, 75]))
    assert row["pvalue"] == pytest.approx(stats.kruskal(*parts.values()).pvalue)
    assert table.loc["age", "missing"].tolist()[:4] == ["4", "4", "0", "0"]


def test_categories_get_shares_of_the_known_and_the_chi2_test(clinical):
    table, counts = described(clinical).loc["sex"], pd.crosstab(clinical["sex"], LABELS)
    for (subtype, level), count in counts.unstack().items():
        assert table.loc[level, subtype] == f"{count} ({count / counts[subtype].sum():.0%})"
    assert table.loc["F", "pvalue"] == pytest.approx(stats.chi2_contingency(counts).pvalue)
    assert table["test"].tolist() == ["chi-squared", "", ""]


def test_patients_are_counted_and_ids_left_out(clinical):
    table = described(clinical)
    assert table.iloc[0].tolist()[:4] == ["130", "60", "40", "30"]
    assert table.index.unique("characteristic").tolist() == ["patients", "age", "sex"]


def test_a_subtype_without_values_gets_a_dash(clinical):
    table = described(clinical[LABELS != 3])
    assert table[3].tolist() == ["30", "–", "30", "–", "–", "30"]


def test_order_and_subtype_names_change_nothing(clinical):
    names = {1: "z", 2: "m", 3: "a"}
    turned = described(clinical[::-1], LABELS.map(names).sample(frac=1, random_state=0))
    expected = described(clinical).rename(columns=names)
    pd.testing.assert_frame_equal(turned, expected[turned.columns], check_column_type=False)
