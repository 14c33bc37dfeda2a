import base64
import errno
import html
import re
import sys
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from multiplexwalk.runtime import progress
from tests.runtime.test_parallel import Notebook

AWKWARD = ['<b>&"x"', "</script>", "$x^$", "=1+1", "名前"]


def with_outcomes(cohort):
    rng, labels = np.random.default_rng(0), cohort.labels
    n = len(labels)
    survival = pd.DataFrame({"time": rng.exponential(3.0**labels), "event": rng.random(n) < 0.8})
    clinical = {"age": rng.normal(50 + 9 * labels, 5), "drug": rng.choice(AWKWARD[:2], n)}
    return replace(
        cohort,
        survival=survival.set_axis(labels.index),
        clinical=pd.DataFrame(clinical, labels.index),
    )


@pytest.fixture(scope="module")
def cohort():
    planted = with_outcomes(mw.datasets.planted_groups(72, (40, 5), 3, separation=12))
    first, second = planted.tables.values()
    first = first.assign(flat=1.0)
    first.iloc[0, 0] = np.nan
    tables = {"rna": first, "<i>$a$": second.set_axis(AWKWARD, axis=1).iloc[4:]}
    return replace(planted, tables=tables, survival=planted.survival.iloc[2:])


@pytest.fixture(scope="module")
def study(cohort):
    sets = {"<u>all": cohort.tables["rna"].columns[:30]}
    return mw.run_study(cohort, n_clusters=3, treatment="DRUG", gene_sets=sets)


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("study")
    study.write(path)
    return path


def text_of(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def test_study_finds_the_planted_groups_and_their_links(cohort, study):
    assert study.known.ari == 1
    assert study.stability.stable
    assert study.clinical.query("fdr < 0.01").index.tolist() == ["age"]
    direct = mw.survival.logrank(cohort.survival["time"], cohort.survival["event"], study.labels)
    assert study.survival.logrank.pvalue == direct.pvalue < 0.001
    assert (study.survival.by_k["corrected_pvalue"] >= study.survival.by_k["pvalue"]).all()


def test_survival_and_clinical_data_do_not_steer_the_clustering(cohort):
    alone = mw.run_study(cohort.tables, evidence=False).labels
    assert alone.equals(mw.run_study(cohort, evidence=False).labels)
    assert alone.equals(mw.cluster(mw.fuse(mw.Multiplex.from_features(cohort.tables))).labels)


def test_files_hold_the_results(study, folder):
    written = pd.read_csv(folder / "subtypes.tsv", sep="\t")
    assert written.columns.tolist() == ["sample", "subtype"]
    assert dict(written.to_numpy()) == study.labels.to_dict()
    network = nx.read_graphml(folder / "fused.graphml")
    assert dict(network.nodes(data="subtype")) == study.labels.to_dict()
    markers = pd.read_csv(folder / "tables/markers.tsv", sep="\t")
    np.testing.assert_allclose(markers["nmi"], study.markers["nmi"])
    assert "'=1+1" in markers["feature"].tolist()
    assert {path.stem for path in (folder / "tables").iterdir()} == set(study.tables)


def test_report_is_self_contained_and_keeps_names_as_text(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert all(link.startswith("data:") for link in re.findall(r'src="([^"]*)', page))
    assert not re.search("<(/?script|b|i|u)>", page)
    embedded = {base64.b64decode(data) for data in re.findall(r'base64,([^"]*)', page)}
    assert embedded == {path.read_bytes() for path in folder.glob("figures/*.svg")}
    assert len(embedded) == 14
    drawn = "".join(ElementTree.parse(folder / "figures/markers.svg").getroot().itertext())
    assert "(<i>$a$)" in drawn
    assert any(name in drawn for name in AWKWARD)


def test_report_says_what_was_dropped_filled_left_out_and_set(study, folder):
    text = text_of(folder)
    for phrase in (
        "1 feature dropped flat (constant)",
        "1 sample filled",
        "2 patients without follow-up",
        "3 groups, a number set by the user",
        f"restart probability {study.fused.info['restart']:.3g}",
        "Samples that lack a layer (4) were kept",
    ):
        assert phrase in text
    assert "no stable" not in text.lower()


def test_on_noise_the_report_claims_no_stable_subtypes(tmp_path):
    with pytest.warns(mw.DataWarning, match="no agreement"):
        study = mw.run_study(mw.datasets.planted_groups(80, (60, 40), separation=0).tables)
    study.write(tmp_path)
    assert study.summary()[0].startswith("No stable subtypes")
    assert "no agreement with any other layer" in text_of(tmp_path)
    assert text_of(tmp_path).lower().count("no stable") == 1
    assert "are stable" not in text_of(tmp_path)


@pytest.mark.parametrize(
    ("n_samples", "widths", "n_clusters", "phrase"),
    [
        (10, (1,), None, "Comparison of layers: there is only one layer"),
        (30, (8, 8), 1, "Log-rank test: the log-rank test needs at least two groups"),
    ],
)
@pytest.mark.filterwarnings("ignore::multiplexwalk.DataWarning")
def test_what_a_cohort_does_not_allow_is_said(tmp_path, n_samples, widths, n_clusters, phrase):
    cohort = with_outcomes(mw.datasets.planted_groups(n_samples, widths, 2))
    mw.run_study(cohort, n_clusters=n_clusters, treatment="drug").write(tmp_path)
    assert phrase in text_of(tmp_path)
    assert (tmp_path / "figures/kaplan_meier.svg").exists()


def test_a_model_that_cannot_be_fitted_is_reported_as_skipped(cohort):
    twins = replace(cohort, clinical=cohort.clinical.assign(months=12 * cohort.clinical["age"]))
    with pytest.warns(mw.DataWarning, match="skipped the hazard ratios") as caught:
        study = mw.run_study(twins, n_clusters=2, covariates=["age", "months"])
    assert caught[0].filename == __file__
    assert list(study.skipped) == ["Hazard ratios"]
    assert any("hazard ratios" in warning for warning in study.warnings)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.assign(time=-table["time"]), {}, "is negative"),
        (lambda table: table.assign(event="maybe"), {}, "event code 'maybe'"),
        (lambda table: table.assign(event=0), {}, "no events"),
        (lambda table: table.reset_index(), {}, "no sample ids in common"),
        (lambda table: table.add_prefix("os_"), {}, "must have the columns time and event"),
        (lambda table: None, {"treatment": "drug"}, "need a survival table"),
        (lambda table: table, {"covariates": ["sex"]}, "'sex' is not in the clinical table"),
        (lambda table: table, {"known": "age", "evidence": False}, "stops at the subtypes"),
    ],
)
def test_bad_input_is_refused_before_the_work_starts(cohort, change, options, message):
    steps, bad = [], replace(cohort, survival=change(cohort.survival))
    with pytest.raises(mw.InputError, match=message):
        mw.run_study(bad, progress=steps.append, **options)
    assert steps == []


def test_writing_again_leaves_no_stale_file_and_a_failure_changes_nothing(
    cohort, study, tmp_path, monkeypatch
):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "full")

    (tmp_path / "notes.txt").write_text("mine")
    study.write(tmp_path, report=False)
    before, bare = contents(), mw.run_study(cohort, n_clusters=2, evidence=False)
    with monkeypatch.context() as patch:
        patch.setattr(mw.Layer, "write", full_disk)
        with pytest.raises(OSError, match="full"):
            bare.write(tmp_path)
    assert contents() == before
    bare.write(tmp_path, report=False)
    assert tmp_path / "tables/markers.tsv" in before.keys() - contents().keys()
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_an_input_is_never_replaced(study, tmp_path):
    (tmp_path / "subtypes.tsv").write_text("mine")
    cohort = replace(study.cohort, files={"clinical": tmp_path / "subtypes.tsv"})
    with pytest.raises(mw.InputError, match="is an input"):
        replace(study, cohort=cohort).write(tmp_path)


@pytest.mark.parametrize(("method", "has_width"), [("walk", False), ("rwrf", True)])
def test_methods_name_a_bandwidth_only_where_one_was_used(method, has_width):
    cohort = mw.datasets.planted_groups(45, (20, 20), 3, separation=9)
    assert ("bandwidth" in mw.run_study(cohort, method=method, evidence=False).methods) == has_width


def test_the_long_steps_show_progress_in_a_notebook(monkeypatch, tmp_path):
    planted = mw.datasets.planted_groups(24, (8, 8), 3, separation=20)
    survival = pd.DataFrame({"time": np.arange(1, 25), "event": 1}, planted.labels.index)
    cohort = mw.Cohort(planted.tables, survival, survival[["time"]])
    monkeypatch.setattr(sys, "stderr", Notebook())
    monkeypatch.setattr(progress, "_DELAY", 0)
    sets = {"first": planted.tables["layer1"].columns[:4]}
    study = mw.run_study(cohort, n_clusters=3, gene_sets=sets)
    study.write(tmp_path, report=False)
    study.model.predict(planted.tables)
    titles = "Validity,Resampling,Leaving out,Log-rank,Clinical,Testing,Ranking,Gene sets,Training"
    for title in [*titles.split(","), "Layout", "Placing"]:
        assert title in sys.stderr.getvalue()


def test_a_study_without_a_model_says_why_at_once():
    cohort = mw.datasets.planted_groups(24, (5,), 2, separation=20)
    study = mw.run_study(cohort, n_clusters=1, evidence=False)
    assert "at least 2 subtypes" in study.skipped["Model for new patients"]
    assert study.model is None
