import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from tests.prediction.cohorts import follow_up, model_of, tumours


def right(placed, truth):
    """The share in their own subtype. One who was turned away is not."""
    return (placed.labels == truth).sum() / len(truth)


def z_scored(table):
    return (table - table.mean()) / table.std()


def shuffled(table):
    return table.set_axis(np.random.default_rng(0).permutation(table.columns), axis=1)


@pytest.mark.parametrize("layers", [["rna"], ["rna", "mirna"]])
@pytest.mark.parametrize(
    ("change", "scale"),
    [
        (lambda x: x, "as given"),
        (lambda x: x + 2, "shifted or rescaled"),
        (lambda x: x * np.log(2), "shifted or rescaled"),
        (lambda x: 2**x - 1, "as amounts, not yet logged"),
        (z_scored, "standardised among themselves"),
    ],
    ids=["as is", "shifted", "natural log", "unlogged", "z-scored"],
)
def test_another_scale_is_found_and_undone(model, new, layers, change, scale):
    tables, truth = new
    placed = model.predict({name: change(tables[name]) for name in layers})
    assert placed.scales == dict.fromkeys(layers, scale)
    assert right(placed, truth) >= 0.95


def test_a_shift_is_found_in_one_patient(model, new):
    tables, truth = new
    for patient in truth.index[:6]:
        placed = model.predict({"rna": tables["rna"].loc[patient] + 2})
        assert placed.labels.to_dict() == {patient: truth[patient]}


def test_counts_may_be_deeper_or_logged(training, new):
    rng = np.random.default_rng(0)

    def counts(logs, depth):
        depths = depth * rng.uniform(0.5, 2, (len(logs), 1))
        return pd.DataFrame(rng.poisson(2**logs * depths), logs.index, logs.columns)

    model = model_of({"rna": counts(training[0]["rna"], 1)}, training[1])
    deeper = counts(new[0]["rna"], 10)
    assert right(model.predict(deeper), new[1]) >= 0.95
    logged = model.predict(np.log2(deeper + 1))
    assert logged.scales == {"rna": "on a log2 scale"}
    assert right(logged, new[1]) >= 0.85


def test_another_platform_is_turned_away_until_it_is_aligned(model, new):
    tables, truth = new
    rng = np.random.default_rng(1)  # with 0 the offsets would be the draws of a subtype's centre
    other = {"rna": tables["rna"] * rng.uniform(0.5, 1.5, 120) + rng.normal(0, 2, 120)}
    with pytest.warns(mw.DataWarning, match="try align='cohort'"):
        assert model.predict(other).labels.isna().all()
    assert right(model.predict(other, align="cohort"), truth) >= 0.95


def test_fewer_layers_and_features_place_rightly_but_less_surely(model, new):
    tables, truth = new
    assert right(model.predict({"mirna": tables["mirna"]}), truth) >= 0.95
    with pytest.warns(mw.DataWarning, match="lacks 90 of the 120 training features"):
        placed = model.predict({"rna": tables["rna"].iloc[:, ::4]})
    assert right(placed, truth) >= 0.95
    assert placed.confidence.mean() < model.predict({"rna": tables["rna"]}).confidence.mean()


@pytest.mark.parametrize("scale", [lambda x: x, z_scored], ids=["as is", "z-scored"])
@pytest.mark.parametrize("fault", ["shuffled genes", "another organ"])
def test_strangers_fit_no_subtype(model, fault, scale):
    table = tumours(60, "NEW", seed=2, organ=int(fault == "another organ"))[0]["rna"]
    table = shuffled(table) if fault == "shuffled genes" else table
    with pytest.warns(mw.DataWarning, match="lies far outside|places nobody"):
        placed = model.predict({"rna": scale(table)})
    assert placed.labels.isna().mean() >= 0.8
    assert placed.confidence.isna().equals(placed.labels.isna())


def test_one_stranger_among_matched_patients_is_singled_out(model, new):
    tables, _ = new
    tables["rna"].iloc[7] = tumours(1, "FAR", seed=3, organ=1)[0]["rna"].iloc[0]
    placed = model.predict(tables)
    assert placed.labels.index[placed.labels.isna()].tolist() == ["NEW-007"]
    assert (placed.misfit.loc["NEW-007"] > 1).to_dict() == {"rna": True, "mirna": False}
    assert "No subtype was given to 'NEW-007'." in placed.summary()


@pytest.mark.parametrize("patients", ["one subtype", "too few"])
def test_z_scores_that_lost_the_subtypes_place_nobody(model, new, patients):
    tables, truth = new
    table = tables["rna"][truth == "basal"] if patients == "one subtype" else tables["rna"][:9]
    with pytest.warns(mw.DataWarning, match="places nobody"):
        assert model.predict({"rna": z_scored(table)}).labels.isna().all()


def test_under_5_percent_of_matched_patients_are_turned_away(model):
    tables, truth = tumours(1200, "NEW", seed=4)
    placed = model.predict(tables)
    assert placed.labels.isna().mean() < 0.05
    assert right(placed, truth) > 0.95


def test_the_order_of_patients_features_and_layers_changes_nothing(training, model, new):
    def mixed(tables):
        return {
            name: table.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
            for name, table in reversed(tables.items())
        }

    expected = model.predict(new[0]).table
    for own in (model, model_of(mixed(training[0]), training[1][::-1])):
        found = own.predict(mixed(new[0])).table
        pd.testing.assert_frame_equal(found, expected, check_like=True, atol=1e-6)


def test_known_labels_are_compared(model, new):
    tables, truth = new
    truth.iloc[:6] = "basal"
    placed = model.predict(tables, known=truth[::-1])
    assert "56 of 60 the same" in " ".join(placed.summary())
    assert placed.survival is placed.concordance is None


def test_the_training_risks_are_tested_on_the_new_follow_up(model, new):
    tables, truth = new
    assert model.risks.idxmax() == "basal"
    assert model.predict(tables, survival=follow_up(truth, 1)).concordance > 0.6
    contrary = follow_up(truth, 1, worst=model.risks.idxmin())
    assert model.predict(mw.Cohort(tables, contrary)).concordance < 0.4


def test_with_nobody_placed_there_is_nothing_to_validate(model, new):
    tables, truth = new
    with pytest.warns(mw.DataWarning) as caught:
        placed = model.predict(
            {"rna": shuffled(tables["rna"])}, known=truth, survival=follow_up(truth, 1)
        )
    assert [str(own.message) for own in caught][1:] == [
        "no patient was placed, so there is nothing to validate."
    ]
    assert placed.known is placed.survival is None
