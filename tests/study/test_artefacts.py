import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

import multiplexwalk as mw
from multiplexwalk.cli.main import main
from multiplexwalk.study.suspects import names_a_batch
from tests.study.test_study import text_of

pytestmark = pytest.mark.filterwarnings("ignore:.*no agreement:multiplexwalk.DataWarning")


def frame(values):
    return pd.DataFrame(values).rename(index="s{}".format, columns="f{}".format)


def shifts(rng, groups, width, size):
    return size * rng.standard_normal((groups.max() + 1, width))[groups]


def named(study):
    return set(study.suspects[["subtype", "kind", "name"]].itertuples(index=False, name=None))


@pytest.fixture(scope="module")
def stem_cells():
    """Three cell types crossed with four studies, which differ more, and alone in ten features."""
    rng, types, studies = np.random.default_rng(0), np.arange(120) % 3, np.arange(120) // 30
    values = rng.standard_normal((120, 100)) + shifts(rng, studies, 100, 3)
    values[:, 10:] += shifts(rng, types, 90, 0.8)
    table = frame(values)
    clinical = pd.DataFrame({"StudyBatch": studies, "lab": studies, "type": types}, table.index)
    return mw.Cohort({"rna": table}, clinical=clinical)


@pytest.fixture(scope="module")
def clean():
    return mw.datasets.planted_groups(90, (40, 40), 3, separation=12)


def test_subtypes_that_are_batches_are_said_first_and_never_stable(stem_cells, tmp_path):
    study = mw.run_study(stem_cells, n_clusters=4)
    assert study.stability.score > 0.9
    assert not study.stability.stable
    first = study.summary()[0]
    assert first.startswith("Suspect: subtypes 1, 2, 3 and 4 go with the column 'StudyBatch'")
    assert first.endswith("batch='StudyBatch', or --batch StudyBatch.")
    study.write(tmp_path)
    text = text_of(tmp_path)
    assert text.index(first) < text.index("No stable subtypes") < text.index("were split")
    assert "are stable" not in text
    assert "not found to be stable" in study.methods
    assert len(pd.read_csv(tmp_path / "tables/suspects.tsv", sep="\t")) == 5
    assert json.loads((tmp_path / "run.json").read_text())["parameters"]["stable"] is False


def test_with_the_batch_out_the_cell_types_and_their_markers_are_found(stem_cells, tmp_path):
    study = mw.run_study(stem_cells, batch="lab", known="type")
    assert study.known.ari == 1
    assert study.stability.stable
    assert study.suspects.empty
    assert set(study.artefact_tests["name"]) == {"lab", "StudyBatch"}
    assert study.markers["variance_explained"].iloc[0] > 0.5
    assert "adjusted for the batch lab" in study.methods
    study.write(tmp_path)
    assert (tmp_path / "figures/markers.svg").exists()
    assert json.loads((tmp_path / "run.json").read_text())["parameters"]["batch"] == {
        "rna": ["lab"]
    }


def test_a_feature_of_the_batch_alone_is_no_marker(clean):
    rng = np.random.default_rng(0)
    batch = (clean.labels == 1) ^ (rng.random(90) < 0.25)
    table = clean.tables["layer1"].assign(artefact=batch * 1.0)
    table.iloc[0, 0] = np.nan
    markers = mw.run_study({"rna": table}, batch=batch, n_clusters=3).markers.set_index("feature")
    assert markers.loc["artefact", "nmi"] == 0
    assert markers.loc[table.columns[0], "n_samples"] == 89


def test_markers_of_a_sparse_table_are_said_to_keep_the_batch(clean):
    table = sparse.csr_array(clean.tables["layer1"].to_numpy())
    with pytest.warns(mw.DataWarning, match="markers of layer 'rna' still hold its batches"):
        mw.run_study({"rna": table}, batch=pd.Series(np.arange(90) % 2), n_clusters=3)


def test_one_subtype_of_five_from_four_late_batches_is_named():
    rng, groups = np.random.default_rng(0), np.repeat(range(5), [60, 55, 50, 45, 20])
    table = frame(rng.standard_normal((230, 60)) + shifts(rng, groups, 60, 1.5))
    batches = np.where(groups == 4, rng.integers(16, 20, 230), rng.integers(16, size=230))
    clinical = pd.DataFrame({"batch_protein": batches, "tumor_site": groups}, table.index)
    study = mw.run_study(mw.Cohort({"p": table}, clinical=clinical), n_clusters=5, evidence=False)
    assert named(study) == {(5, "batch", "batch_protein")}
    assert study.summary()[0].startswith("Suspect: subtype 5 goes with")
    assert study.tables["subtype_summary"]["suspect"].tolist() == [False] * 4 + [True]


def test_depth_makes_no_subtypes_by_default_and_is_named_where_it_does():
    rng = np.random.default_rng(0)
    means = np.exp(rng.uniform(0, 2, (70, 1)) + rng.normal(3, 1.5, 400))
    tables = {"rna": frame(rng.poisson(means * rng.gamma(10, 0.1, means.shape)))}
    default = mw.run_study(tables)
    assert not default.stability.stable
    assert default.suspects.empty
    options = {"method": "snf", "n_clusters": 3, "evidence": False}
    study = mw.run_study(tables, **options)
    assert ("all", "depth", "rna") in named(study)
    assert "adjust='depth', or --adjust depth" in study.summary()[0]
    assert mw.run_study(tables, adjust="depth", **options).suspects.empty


def test_gaps_and_missing_assays_are_suspects(clean):
    first, second = clean.tables.values()
    chance = np.where(clean.labels == 1, 0.15, 0.01)[:, None]
    gappy = first.mask(np.random.default_rng(0).random(first.shape) < chance)
    tables = {"a": gappy, "b": second[clean.labels != 2]}
    study = mw.run_study(tables, n_clusters=3, evidence=False)
    assert {row[1:] for row in named(study)} == {("missingness", "a"), ("presence", "b")}
    assert "--complete-cases" in study.summary()[0]
    assert "--adjust missingness" in study.summary()[1]


def test_columns_of_any_number_of_levels_raise_no_false_alarm(clean):
    rng = np.random.default_rng(0)
    columns = {f"plate_{n}": rng.integers(n, size=90) for n in (1, 2, 5, 20, 45, 200)}
    columns |= {"plate_id": range(90), "site": None}
    cohort = replace(clean, clinical=pd.DataFrame(columns, clean.labels.index))
    study = mw.run_study(cohort, evidence=False)
    assert study.suspects.empty
    assert study.artefact_tests["name"].nunique() == 5


def test_names_of_batches():
    technical = "batch batch_protein BatchId PlateID plate2 tissue_source_site Site SITE.ID centre"
    other = "tumor_site primary_site tumor_tissue_site platelet template percent germinal_center"
    assert all(map(names_a_batch, technical.split()))
    assert not any(map(names_a_batch, [*other.split(), "site_of_resection", 7]))


def test_every_form_of_an_option_gives_the_same(stem_cells):
    lab = stem_cells.clinical["lab"]
    forms = ["LAB", ["lab"], lab, lab.to_frame(), {"rna": "lab"}, {"rna": lab.rename(None)}]
    labels = [mw.run_study(stem_cells, batch=form, evidence=False).labels for form in forms]
    assert all(one.equals(labels[0]) for one in labels)
    own = replace(stem_cells, clinical=lab.astype(str).to_frame("depth"))
    assert mw.run_study(own, adjust="depth", evidence=False).labels.equals(labels[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch": "lab", "known": "StudyBatch"}, "cannot be separated from the known subtypes"),
        ({"batch": "plate"}, "the batch 'plate' is not in the clinical table"),
        ({"batch": {"dna": "lab"}}, "dna"),
        ({"batch": [1, 2]}, "a clinical column's name"),
        ({"adjust": "depth"}, "no depth to adjust for in layer 'rna'"),
        ({"data_type": "reads"}, "data_type"),
    ],
)
def test_bad_options_are_refused_before_the_work_starts(stem_cells, options, message):
    steps = []
    with pytest.raises(mw.InputError, match=message):
        mw.run_study(stem_cells, progress=steps.append, **options)
    assert steps == []


def test_complete_cases_without_events_skip_only_the_survival(clean):
    first, second = clean.tables.values()
    survival = pd.DataFrame({"time": 5.0, "event": np.arange(90) < 3}, first.index)
    cohort = mw.Cohort({"a": first, "b": second.iloc[3:]}, survival)
    with pytest.warns(mw.DataWarning):
        study = mw.run_study(cohort, complete_cases=True)
    assert study.survival is None
    assert "no events" in study.skipped["Survival analysis"]
    assert study.markers is not None


def test_the_methods_say_why_incomplete_cases_were_dropped(clean):
    first, second = clean.tables.values()
    cohort = mw.Cohort({"a": first, "b": second.iloc[3:]})
    with pytest.warns(mw.DataWarning):
        study = mw.run_study(cohort, complete_cases=True, evidence=False)
    assert "3 samples were dropped for lacking another layer." in study.methods


def test_of_many_layers_only_those_that_carry_the_subtypes_are_left_out():
    rng, groups = np.random.default_rng(0), np.arange(40) % 2
    sizes = {"noise": 0, "more noise": 0} | {f"signal {number}": 2 for number in range(12)}
    tables = {
        name: frame(rng.standard_normal((40, 10)) + shifts(rng, groups, 10, size))
        for name, size in sizes.items()
    }
    study = mw.run_study(mw.Cohort(tables), n_clusters=2)
    assert study.left_out.index.tolist() == list(tables)[2:]
    assert "only the 12 layers" in study.skipped["Leaving out the other layers"]


def test_splits_account_for_every_sample(clean):
    study = mw.run_study(clean, evidence=False)
    assert (study.tables["splits"].groupby("k")["samples"].sum() == 90).all()
    assert study.tables["splits"].query("k == 3")["share"].tolist() == [1, 1, 1]
    assert study.tables["subtypes_by_k"]["k3"].tolist() == study.labels.tolist()
    assert f"Next-best numbers of groups: {study.subtypes.runners_up[0]}" in study.summary()[2]


def test_the_command_opens_with_the_suspect_and_its_option_removes_it(
    stem_cells, tmp_path, monkeypatch
):
    def run(options):
        line = f"subtype rna=rna.csv --clinical c.csv --subtypes-only -o out {options}"
        return CliRunner().invoke(main, line.split(), catch_exceptions=False).stdout

    monkeypatch.chdir(tmp_path)
    stem_cells.tables["rna"].to_csv("rna.csv")
    stem_cells.clinical.to_csv("c.csv")
    output = run("")
    assert output.startswith("Suspect: ")
    assert "rna as continuous (judged)" in output
    output = run("--batch StudyBatch --adjust missingness --data-type rna=continuous")
    assert output.startswith("120 samples in 1 layer were split into 3 groups")
    assert "rna as continuous (set)" in output
    recorded = json.loads((tmp_path / "out/run.json").read_text())["parameters"]
    assert (recorded["adjust"], recorded["suspects"]) == ({"rna": ["missingness"]}, [])
