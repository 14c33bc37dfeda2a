import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import multiplexwalk as mw
from multiplexwalk.cli.main import main
from tests.prediction.cohorts import follow_up, model_of, tumours

TABLES, TRUTH = tumours(45, "NEW", seed=2)


@pytest.fixture(scope="module")
def model():
    tables, labels = tumours(90, "OLD", seed=1)
    return model_of(tables, labels, follow_up(labels, seed=0))


@pytest.fixture(autouse=True)
def files(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.write("model.mwz")
    TABLES["rna"].T.to_csv("rna.tsv", sep="\t")
    TABLES["mirna"][5:].to_csv("mirna.csv")
    follow_up(TRUTH, seed=1).assign(pam50=TRUTH).to_csv("patients.csv")
    TRUTH[::-1].rename("subtype").to_csv("known.csv")


def run(arguments, model="model.mwz", status=0):
    line = f"predict {model} {arguments} -o out".split()
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def placed():
    return pd.read_csv("out/subtypes.tsv", sep="\t", index_col="sample")


def test_the_command_places_patients_as_the_library_does():
    result = run("rna=rna.tsv mirna=mirna.csv")
    expected = mw.read_model("model.mwz").predict(TABLES | {"mirna": TABLES["mirna"][5:]})
    pd.testing.assert_frame_equal(placed(), expected.table, atol=1e-5)
    assert placed()["subtype"].to_dict() == TRUTH.to_dict()
    assert "Placed 45 of 45 patients" in result.stdout
    assert "NEW-044" in Path("out/report.html").read_text(encoding="utf-8")
    record = json.dumps(json.loads(Path("out/run.json").read_text()))
    assert all(word in record for word in ("model.mwz", "rna.tsv", "as given"))


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("side", ["rows", "columns"])
def test_the_models_features_tell_which_side_holds_a_few_patients(n, side):
    names = ["ann", "bob", "cy"][:n]
    table = TABLES["rna"][:n].set_axis(names)
    (table if side == "rows" else table.T).to_csv("few.csv")
    output = run("rna=few.csv").stdout
    assert f"samples are in {side} (as the other side has the model's features)" in output
    assert placed()["subtype"].to_dict() == dict(zip(names, TRUTH[:n], strict=True))


def test_a_side_may_be_given_for_one_file():
    run("rna=rna.tsv mirna=mirna.csv --samples-in mirna=rows")
    assert placed()["subtype"].to_dict() == TRUTH.to_dict()
    assert "none of its features" in run("rna=rna.tsv --samples-in rows", status=1).output


@pytest.mark.parametrize("known", ["known.csv", "pam50 --clinical patients.csv"])
def test_known_subtypes_validate(known):
    assert "45 of 45 the same" in run(f"rna=rna.tsv --known-subtypes {known}").stdout
    assert Path("out/tables/known_subtypes.tsv").is_file()


def test_survival_validates():
    output = run("rna=rna.tsv --survival patients.csv --time-unit days").stdout
    assert "basal fares worst" in output
    assert "C-index of 0." in output
    assert pd.read_csv("out/tables/logrank.tsv", sep="\t")["pvalue"][0] < 0.01
    assert Path("out/figures/kaplan_meier.svg").is_file()


def test_another_organ_gets_no_subtype_and_no_validation():
    tumours(45, "NEW", seed=2, organ=1)[0]["rna"].to_csv("far.csv")
    output = run("rna=far.csv --survival patients.csv --known-subtypes known.csv").output
    assert "lies far outside" in output
    assert "nothing to validate" in output
    assert placed()["subtype"].isna().all()


def test_align_takes_out_a_platform():
    (TABLES["rna"] + [-2, 0, 2] * 40).to_csv("array.csv")
    run("rna=array.csv --align cohort")
    assert (placed()["subtype"] == TRUTH).mean() >= 0.95


@pytest.mark.parametrize(
    ("model_file", "arguments", "message"),
    [
        ("known.csv", "rna=rna.tsv", "not .mwz at all"),
        ("model.mwz", "mrna=rna.tsv", "no training layer is called 'mrna'"),
        ("model.mwz", "rna=mirna.csv", "none of its features"),
        ("model.mwz", "rna=rna.tsv --clinical patients.csv --known-subtypes x", "'x' is not in"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(model_file, arguments, message):
    assert message in run(arguments, model_file, status=1).output
    assert not Path("out").exists()
