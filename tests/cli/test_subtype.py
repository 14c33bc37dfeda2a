import hashlib
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import multiplexwalk as mw
from multiplexwalk.cli.main import main

LAYERS = "rna=rna.tsv meth=meth.csv.gz"


@pytest.fixture
def labels(tmp_path, monkeypatch):
    """Write a cohort's files into the working folder, and return its true groups."""
    monkeypatch.chdir(tmp_path)
    cohort, rng = (
        mw.datasets.planted_groups(48, (30, 20), 3, separation=9),
        np.random.default_rng(0),
    )
    cohort.tables["layer1"].T.to_csv("rna.tsv", sep="\t")
    cohort.tables["layer2"].iloc[3:].to_csv("meth.csv.gz")
    columns = {"wait": rng.exponential(3.0**cohort.labels), "gone": rng.integers(2, size=48)}
    columns |= {"age": rng.normal(50, 9, 48), "drug": rng.choice(["no", "yes"], 48)}
    pd.DataFrame(columns, cohort.labels.index).to_csv("patients.csv")
    cohort.labels.rename(str.swapcase)[::-1].to_csv("known.csv")
    (tmp_path / "sets.gmt").write_text(
        "\t".join(["early", "", *cohort.tables["layer1"].columns[:9]])
    )
    return cohort.labels


def run(arguments):
    return CliRunner().invoke(main, f"subtype {arguments} -o out".split(), catch_exceptions=False)


def subtypes():
    return pd.read_csv("out/subtypes.tsv", sep="\t", index_col="sample")["subtype"]


def test_example_runs_as_a_process(tmp_path):
    line = [sys.executable, "-m", "multiplexwalk", "subtype", "--example", "--clusters", "3"]
    done = subprocess.run([*line, "-o", tmp_path], capture_output=True, text=True, check=True)
    assert "92 samples in 3 layers" in done.stdout
    assert all(line.startswith("note: ") for line in done.stderr.splitlines())
    names = {path.name for path in tmp_path.iterdir()}
    assert names >= {"subtypes.tsv", "fused.graphml", "fused.cx2", "run.json", "report.html"}
    assert pd.read_csv(tmp_path / "tables/logrank.tsv", sep="\t")["pvalue"][0] < 0.01


def test_every_question_reaches_its_table_and_the_record(labels, tmp_path):
    result = run(
        f"{LAYERS} --survival patients.csv --time-column wait --event-column gone --clusters 3 "
        "--clinical patients.csv --treatment drug --covariate age --known-subtypes known.csv "
        "--gene-sets sets.gmt --layer-weight rna=2 --samples-in rna=columns --jobs 1 --no-report"
    )
    assert result.exit_code == 0
    assert "NMI 1.00, ARI 1.00" in result.stdout
    record = json.loads((tmp_path / "out/run.json").read_text())
    tables = {"treatment_effects", "known_subtypes", "enrichment", "clinical_association"}
    assert {f"tables/{name}.tsv" for name in tables} <= set(record["outputs"])
    assert "report.html" not in record["outputs"]
    weights = record["parameters"]["fusion"]["layer_weights"]
    assert weights["rna"] == pytest.approx(2 * weights["meth"])
    checksum = hashlib.sha256((tmp_path / "sets.gmt").read_bytes()).hexdigest()
    assert record["inputs"]["gene sets 1"]["sha256"] == checksum


@pytest.mark.parametrize(
    ("options", "n_samples"),
    [
        ("--clusters 3", 48),
        ("--clustering leiden", 48),
        ("--clusters 3 --method SNF --complete-cases --neighbors 8", 45),
    ],
)
def test_options_find_the_planted_groups(labels, options, n_samples):
    assert run(f"{LAYERS} {options} --subtypes-only").exit_code == 0
    assert len(subtypes()) == n_samples
    assert mw.compare_labels(subtypes(), labels).ari == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--clusters 2", "no omics table"),
        (f"{LAYERS} --example", "brings its own tables"),
        ("rna=absent.tsv", "absent.tsv"),
        (f"{LAYERS} --known-subtypes absent.tsv", "absent.tsv: there is no such file"),
        (f"{LAYERS} --restart 1.5", "restart must be a number in (0, 1]"),
        (f"{LAYERS} --method best", "found 'best'"),
        (f"{LAYERS} --clusters 500", "500"),
        (f"{LAYERS} --layer-weight rna", "NAME=WEIGHT"),
        (f"{LAYERS} --layer-weight dna=2", "'dna'"),
        (f"{LAYERS} --samples-in above", "'above'"),
        (f"{LAYERS} --treatment drug", "needs a clinical table"),
        (f"{LAYERS} --survival patients.csv --time-column wait --event-column drug2", "drug2"),
    ],
)
def test_bad_input_is_one_line_and_leaves_earlier_results(labels, tmp_path, arguments, message):
    run(f"{LAYERS} --subtypes-only")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    result = run(arguments)
    assert result.exit_code != 0
    (line,) = result.stderr.splitlines()
    assert message in line
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_names_reference_and_unit_reach_the_results(labels, tmp_path):
    result = run(
        f"{LAYERS} --survival patients.csv --time-column wait --event-column gone --clusters 3 "
        "--clinical patients.csv --strata drug --name 1=luminal --reference 2 --time-unit weeks "
        "--no-report"
    )
    assert result.exit_code == 0
    assert "weeks" in result.stdout
    assert set(subtypes()) == {"luminal", "2", "3"}
    ratios = pd.read_csv(tmp_path / "out/tables/hazard_ratios.tsv", sep="\t")
    assert set(ratios["against"]) == {"subtype 2"}


def test_own_labels_take_the_place_of_clusters(labels):
    assert run(f"{LAYERS} --labels known.csv --subtypes-only").exit_code == 0
    assert subtypes().astype(str).to_dict() == labels.astype(str).to_dict()
