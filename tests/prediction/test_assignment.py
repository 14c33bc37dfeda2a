import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import multiplexwalk as mw


def split(tables, held_out):
    return (
        {name: table[table.index.isin(held_out) == side] for name, table in tables.items()}
        for side in (True, False)
    )


@pytest.fixture(scope="module")
def case():
    cohort = mw.datasets.planted_groups(150, (120, 30), 3, separation=6)
    truth = "type " + cohort.labels.astype(str)
    new, old = split(dict(zip("ab", cohort.tables.values(), strict=True)), truth.index[::5])
    return new, old, truth.drop(truth.index[::5]), truth.iloc[::5]


def test_held_out_adrenocortical_patients_get_the_subtype_of_the_full_run():
    tables = mw.datasets.load_acc().tables
    labels = mw.cluster(mw.fusion.run(tables).fused).labels
    folds = [labels.index[start::5] for start in range(5)]
    found = pd.concat(mw.assign(*split(tables, fold), labels.drop(fold)).labels for fold in folds)
    assert (found[labels.index] == labels).sum() >= 0.85 * len(labels)


def test_planted_groups_are_recovered_and_nothing_is_changed(case):
    new, old, labels, truth = case
    copies = [x.copy() for x in (new["a"], old["a"], labels)]
    result = mw.assign(new, old, labels)
    assert result.labels.tolist() == truth.tolist()
    np.testing.assert_allclose(result.probabilities.sum(axis=1), 1)
    assert result.confidence.median() > 0.95
    assert all(x.equals(y) for x, y in zip(copies, (new["a"], old["a"], labels), strict=True))
    assert "30 patients placed in 3 subtypes" in repr(result)


def test_a_patient_is_scaled_as_the_cohort_was_whoever_else_is_new(case):
    new, old, labels, _ = case
    together = mw.assign(new, old, labels).probabilities
    alone = {name: table.iloc[3, ::-1] for name, table in new.items()}
    turned = {name: table[::-1] for name, table in old.items()}
    np.testing.assert_allclose(mw.assign(alone, turned, labels[::-1]).probabilities, together[3:4])


def test_patients_may_lack_layers(case):
    new, old, labels, truth = case
    result = mw.assign({"a": new["a"].iloc[:20], "b": new["b"].iloc[10:]}, old, labels)
    assert result.layers.sum().tolist() == [20, 20]
    assert (result.labels == truth).mean() > 0.9
    only_b = mw.assign({"a": new["a"].iloc[:0], "b": new["b"]}, old, labels)
    np.testing.assert_allclose(result.probabilities[20:], only_b.probabilities[20:])


def test_patients_may_lack_features(case):
    new, old, labels, truth = case
    half = new["a"].iloc[:, ::2].assign(unknown=1.0)
    with pytest.warns(mw.DataWarning, match="lacks 60 of the 120 training features"):
        found = mw.assign({"a": half}, old, labels)
    expected = mw.assign(half, old["a"].iloc[:, ::2], labels)
    # The model was calibrated on every feature, so it is less sure than one of the half alone.
    assert (found.labels == expected.labels).mean() > 0.9
    assert found.confidence.mean() < expected.confidence.mean()
    with pytest.warns(mw.DataWarning, match="lacks 60 of the 120 training features"):
        plain = mw.assign({"a": half.drop(columns="unknown")}, old, labels)
    pd.testing.assert_frame_equal(found.probabilities, plain.probabilities)
    holes = new["a"].mask(np.random.default_rng(0).random(new["a"].shape) < 0.3)
    assert (mw.assign({"a": holes}, old, labels).labels == truth).mean() > 0.9


def test_a_patient_without_data_gets_no_subtype(case):
    new, old, labels, truth = case
    table = new["b"].copy()
    table.iloc[0] = np.nan
    with pytest.warns(mw.DataWarning, match=f"no subtype: '{truth.index[0]}'"):
        result = mw.assign({"b": table}, old, labels)
    assert (
        result.labels.isna().tolist() == result.confidence.isna().tolist() == [True] + [False] * 29
    )


def test_a_useless_layer_gives_no_confidence(case):
    _, old, labels, _ = case
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(220, 20)))
    training = old | {"noise": noise[:120].set_axis(labels.index)}
    assert mw.assign({"noise": noise[120:]}, training, labels).confidence.mean() < 0.5


def test_sparse_tables_and_a_sampled_reference(case):
    new, old, labels, truth = case
    fresh, training = (sparse.csr_array(tables["a"].clip(0)) for tables in (new, old))
    result = mw.assign(fresh, training, labels.to_numpy(), max_samples=60)
    assert result.n_reference == 60
    assert (result.labels.to_numpy() == truth.to_numpy()).mean() > 0.8


def test_other_units_are_noticed(case):
    new, old, labels, truth = case
    result = mw.assign({"a": 2 ** (new["a"] + 6)}, old, labels)
    assert result.scales["a"] != "as given"
    assert (result.labels == truth).sum() >= 27
    assert (result.labels != truth).sum() == 0
    # Too few features to tell a scale by.
    with pytest.warns(mw.DataWarning, match="'a' lies far outside"):
        result = mw.assign({"a": 2 ** (new["a"] + 6)}, {"a": old["a"].iloc[:, :10]}, labels)
    assert result.labels.isna().all()


def test_a_layer_with_over_80_percent_missing_counts_as_lacking(case):
    new, old, labels, _ = case
    table = new["a"].copy()
    table.iloc[0, 23:] = table.iloc[1, 25:] = np.nan
    result = mw.assign(new | {"a": table}, old, labels)
    assert result.layers["a"].tolist() == [False] + [True] * 29
    only_b = mw.assign({"b": new["b"]}, old, labels)
    np.testing.assert_allclose(result.probabilities[:1], only_b.probabilities[:1])


def test_bad_input_is_named(case):
    new, old, labels, _ = case
    with pytest.raises(mw.InputError, match="no training layer is called 'A'"):
        mw.assign({"A": new["a"]}, old, labels)
    with pytest.raises(mw.InputError, match="new layer 'a': none of its features"):
        mw.assign({"a": new["a"].T}, old, labels)
    with pytest.raises(mw.InputError, match="name the new table's layer"):
        mw.assign(new["a"], old, labels)
