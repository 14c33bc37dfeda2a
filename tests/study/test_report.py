"""What a clinician reads in the report, on a cohort whose answers are planted."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from tests.study.test_study import text_of

SIZES = {"common": 45, "middle": 30, "rare": 15}
PATHWAY = [f"G{number}" for number in range(80, 100)]
HIDDEN_WIDTH = """() => Math.max(
    ...[document.documentElement, ...document.querySelectorAll(".scroll:has(table)")]
        .map(box => box.scrollWidth - box.clientWidth))"""


@pytest.fixture(scope="module")
def cohort():
    rng = np.random.default_rng(0)
    truth = pd.Series(np.repeat(list(SIZES), list(SIZES.values()))).rename("P{:02d}".format)
    rna = pd.DataFrame(rng.normal(size=(90, 200)), truth.index).add_prefix("G")
    rna.loc[truth == "common", "G0":"G39"] += 3
    rna.loc[truth == "middle", "G40":"G79"] += 3
    rna.loc[truth == "rare", PATHWAY] += 1.5
    mutations = pd.DataFrame(rng.random((90, 12)) < 0.25, truth.index).add_prefix("M")
    mutations["M\x0b7"] = truth == "rare"
    months = rng.exponential(truth.map(dict(zip(SIZES, [60, 20, 2], strict=True))))
    clinical = {"group": truth, "age": rng.normal(60, 8, 90), "site": rng.choice(["a", "b"], 90)}
    return mw.Cohort(
        {"rna": rna, "muta\x0btions": mutations.astype(float)},
        survival=pd.DataFrame({"time": months, "event": rng.random(90) < 0.8}, truth.index),
        clinical=pd.DataFrame(clinical),
    )


@pytest.fixture(scope="module")
def study(cohort):
    sets = {"planted": PATHWAY, "idle": cohort.tables["rna"].columns[120:150]}
    design = {"covariates": ["age"], "strata": ["site"], "reference": "rare"}
    return mw.run_study(cohort, labels="group", gene_sets=sets, time_unit="months", **design)


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("report")
    study.write(path)
    return path


@pytest.fixture(scope="module")
def page(browser, folder):
    page = browser.new_page()
    page.goto((folder / "report.html").as_uri())
    return page


def test_own_labels_are_studied_as_they_are(cohort, study):
    assert study.labels.to_dict() == cohort.clinical["group"].to_dict()
    assert not study.skipped


def test_samples_without_an_own_label_are_reported(cohort):
    with pytest.warns(mw.DataWarning, match="P00"):
        study = mw.run_study(cohort, labels=cohort.clinical["group"].iloc[1:], evidence=False)
    assert "P00" not in study.labels


def test_names_replace_the_numbers_in_the_tables_and_the_model(cohort):
    rna = replace(cohort, tables={"rna": cohort.tables["rna"]})
    study = mw.run_study(rna, n_clusters=3, names={1: "x", 2: "y", 3: "z"}, evidence=False)
    assert study.labels.value_counts().to_dict() == {"x": 45, "y": 30, "z": 15}
    assert set(study.model.predict(rna.tables).labels.dropna()) == {"x", "y", "z"}


def test_first_screen_says_who_fares_worst_and_what_marks_the_smallest_subtype(page):
    row = page.locator(".portraits tr", has_text="rare").filter(has_text="worst")
    assert re.search(r"worst: median [\d.]+ months", row.inner_text())
    assert "planted" in row.inner_text()
    assert set(re.findall(r"G\d+", row.inner_text().split("Low")[0])) & set(PATHWAY)
    assert row.bounding_box()["y"] < page.viewport_size["height"]


def test_any_patient_can_be_looked_up(cohort, page):
    options = page.locator("#patient-list option").evaluate_all("all => all.map(o => o.value)")
    assert len(options) == 90
    assert any(option.startswith("P89: subtype rare") for option in options)


def test_every_link_leads_to_a_file(folder, page):
    targets = page.locator("a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert {"model.mwz", "run.json", "tables/differential.tsv", "figures/forest.pdf"} < {*targets}
    assert [target for target in targets if not (folder / target).is_file()] == []


def test_figures_are_sound_svg_and_pdf_despite_a_control_character(folder):
    drawn = {path.stem for path in folder.glob("figures/*.svg")}
    assert {"multiomics", "oncoprint", "consensus", "forest", "kaplan_meier", "markers"} < drawn
    for name in drawn:
        assert ElementTree.parse(folder / f"figures/{name}.svg").getroot().tag.endswith("svg")
        assert (folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_nothing_is_clipped_on_a_laptop_a_phone_or_paper(browser, folder):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto((folder / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate(HIDDEN_WIDTH) <= 1
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4 within its margins
    assert page.evaluate(HIDDEN_WIDTH) <= 1


def test_methods_say_what_happened_and_cite_their_sources(study, folder):
    assert "dropped" not in study.methods
    for fact in ("in months", "adjusted for age", "against subtype rare", "An edge weighed"):
        assert fact in study.methods
    assert "Efron 1977. The efficiency" in text_of(folder)


def test_methods_do_not_call_normalised_values_raw_counts():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(3, 2, 300) * rng.uniform(0.5, 2, (30, 1)))
    scaled = pd.DataFrame(counts * 0.37)
    study = mw.run_study({"rna": scaled}, n_clusters=2, evidence=False)
    assert "normalised counts" in study.methods
    assert "raw" not in study.methods
