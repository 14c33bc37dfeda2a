"""Orientation and the matching of sample ids."""

import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from multiplexwalk import DataWarning, InputError
from multiplexwalk.io.samples import unify

PEOPLE = ["ann", "bob", "cy", "dee"]
THINGS = ["alpha", "beta", "gamma", "delta", "kappa", "omega"]
OTHERS = ["red", "green", "blue", "cyan", "pink"]


@pytest.fixture
def table(saved):
    def write(name, rows, columns, corner=""):
        values = np.arange(len(rows) * len(columns)).reshape(len(rows), -1)
        return saved(pd.DataFrame(values, rows, columns).to_csv(index_label=corner), f"{name}.csv")

    return write


@pytest.fixture
def survival(saved):
    def write(ids):
        rows = [f"{name},{10 * i},1" for i, name in enumerate(ids, 1)]
        return saved("\n".join(["sample,time,event", *rows]), "survival.csv")

    return write


def numbered(pattern, count):
    return [pattern.format(i) for i in range(count)]


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("samples", "features"),
    [
        (numbered("TCGA-AB-000{}", 4), THINGS),
        (numbered("subject{}", 9), THINGS),
        (PEOPLE, numbered("ENSG0000000{}", 3)),
        (PEOPLE, ["TP53", "EGFR", "MYC", "XYZ"]),
        (numbered("S{}", 9), numbered("g{}", 3)),
    ],
)
def test_ids_settle_the_side_whatever_the_corner_says(table, samples, features, turned):
    sides = (samples, features) if turned else (features, samples)
    read = mw.read_table(table("x", *sides, corner="sample"))
    assert list(read.index) == samples
    assert f"samples are in {'rows' if turned else 'columns'}" in read.attrs["notes"][-1]


@pytest.mark.parametrize("corner", ["", "id", "sample"])
def test_doubt_stops_the_read(table, corner):
    path = table("x", THINGS, PEOPLE, corner)
    with pytest.raises(InputError, match="--samples-in"):
        mw.read_table(path)
    with pytest.raises(InputError, match="--samples-in"):
        mw.read_omics({"rna": path, "cnv": path})
    assert (
        list(mw.read_omics({"rna": path, "cnv": path}, {"cnv": "columns"})["rna"].index) == PEOPLE
    )


def test_survival_settles_layers_that_share_both_sides(table, survival):
    files = {"rna": table("rna", THINGS, PEOPLE), "cnv": table("cnv", PEOPLE, THINGS)}
    cohort = mw.read_cohort(files, survival(PEOPLE))
    assert [list(t.index) for t in cohort.tables.values()] == [PEOPLE, PEOPLE]
    assert "in the survival table" in cohort.notes[0]


@pytest.mark.parametrize("sides", [(THINGS, PEOPLE), (PEOPLE, THINGS)])
def test_the_one_shared_side_holds_the_samples(table, sides):
    tables = mw.read_omics({"a": table("a", *sides), "b": table("b", OTHERS, PEOPLE)})
    assert [list(t.index) for t in tables.values()] == [PEOPLE, PEOPLE]


@pytest.mark.parametrize("corner", ["", "gene"])
def test_shared_genes_never_become_samples(table, corner):
    files = {"a": table("a", THINGS, PEOPLE, corner), "b": table("b", THINGS, OTHERS, corner)}
    with pytest.raises(InputError, match="--samples-in"):
        mw.read_omics(files)


def test_spellings_of_one_sample_are_matched_and_reported(table):
    first = table("a", THINGS, ["P-1", "p 2", "3a", "only"], "gene")
    second = table("b", OTHERS, ["X3A", "p.1 ", "P.2"], "gene")
    cohort = mw.read_cohort({"a": first, "b": second})
    assert cohort.tables["b"]["red"].to_dict() == {"3a": 0, "P-1": 1, "p 2": 2}
    assert "b: matched 3 ids written another way: 'p.1' is 'P-1'." in cohort.notes
    assert "b: lacks 1 sample: 'only'." in cohort.notes


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (["TCGA-AB-0001-01A-11R-A29S-07"], "tcga.ab.0001.01a.21d", "TCGA-AB-0001-01A-11R-A29S-07"),
        (["TCGA-AB-0001-11", "TCGA-AB-0001-01"], "TCGA-AB-0001", "TCGA-AB-0001-01"),
        (["TCGA-AB-0001-06", "TCGA-AB-0001-01"], "TCGA-AB-0001", "TCGA-AB-0001-01"),
        (["TCGA-AB-0001-01A", "TCGA-AB-0001-01B"], "TCGA-AB-0001-01B-11", "TCGA-AB-0001-01B"),
        (["TCGA-AB-0001-11"], "TCGA-AB-0001", None),
        (["TCGA-AB-0001-11"], "TCGA-AB-0001-01", None),
        (["ab", "AB"], "AB", "AB"),
        (["ab", "AB"], "Ab", None),
        (["001"], "1", None),
        (["CD4+"], "CD4-", None),
    ],
)
def test_different_samples_are_never_merged(first, second, expected):
    ours, theirs = unify([first, [second]])
    assert list(ours.values()) == first
    assert theirs[second] == (expected or second)


@pytest.mark.parametrize(
    "ids",
    [
        ["TCGA-AB-0001", "TCGA-AB-0002"],
        ["TCGA.AB.0001.01A", "TCGA.AB.0002.01A", "TCGA.AB.0001.11A"],
    ],
)
def test_a_patient_survives_once(table, survival, ids):
    samples = ["TCGA-AB-0001-11", "TCGA-AB-0001-06", "TCGA-AB-0001-01", "TCGA-AB-0002-01"]
    with pytest.warns(DataWarning, match="normal tissue"), pytest.warns(match="each patient once"):
        cohort = mw.read_cohort({"rna": table("rna", THINGS, samples)}, survival(ids))
    assert list(cohort.tables["rna"].index) == samples
    assert cohort.survival["time"].to_dict() == {"TCGA-AB-0001-01": 10, "TCGA-AB-0002-01": 20}


def test_a_patient_column_shows_repeats_beyond_tcga(table, saved):
    path = saved("sample,patient,time,event\nann,1,5,1\nbob,1,5,1\ncy,2,6,0\ndee,3,7,0\n")
    with pytest.warns(DataWarning, match="each patient once.*'bob'"):
        cohort = mw.read_cohort({"rna": table("rna", THINGS, PEOPLE)}, path)
    assert list(cohort.survival.index) == ["ann", "cy", "dee"]


def test_clinical_rows_are_found_by_the_id_column_that_matches(table, saved):
    path = saved("sample_id,patient_id,age\nk1,DEE,40\nk2,ANN,50\nk3,CY,60\nk4,EVE,70\n")
    cohort = mw.read_cohort({"rna": table("rna", THINGS, PEOPLE)}, clinical=path)
    assert cohort.clinical["age"].to_dict() == {"ann": 50, "cy": 60, "dee": 40}
    assert (
        "clinical: matched 3 of 4 samples; nothing for 'bob'; no omics for 'EVE'." in cohort.notes
    )


def test_poor_matches_warn_and_none_is_an_error(table, survival):
    files = {"rna": table("rna", THINGS, PEOPLE, "gene")}
    with pytest.warns(DataWarning, match="matched 1 of 4"):
        mw.read_cohort(files, survival(["ann", "zed"]))
    with pytest.raises(InputError, match=r"'zed'.*'ann'"):
        mw.read_cohort(files, survival(["zed"]))


def test_the_bundled_cohort_reads_by_default():
    acc = mw.datasets.load_acc(layers=("mrna", "mirna", "cnv", "protein", "mutation"))
    cohort = mw.read_cohort({name: acc.files[name] for name in acc.tables}, acc.files["survival"])
    for name, read in cohort.tables.items():
        expected = pd.read_csv(acc.files[name], sep="\t", index_col=0)
        np.testing.assert_allclose(read.loc[expected.index, expected.columns], expected)
    assert cohort.survival["event"].sum() == 34


def test_numbered_patients_are_not_mistaken_for_entrez_ids(table, survival):
    files = {"rna": table("rna", numbered("{}", 30), PEOPLE)}
    with pytest.raises(InputError, match="--samples-in"):
        mw.read_cohort(files, survival(numbered("{}", 4)))


def test_a_clinical_table_takes_the_ids_of_given_samples(saved):
    path = saved("patient,group\ntcga.or.a5j2,b\nTCGA-OR-A5J1,a\nTCGA-OR-A5J3,c\n")
    table = mw.read_clinical(path, samples=["TCGA-OR-A5J1-01A", "TCGA-OR-A5J2-01A"])
    assert table["group"].to_dict() == {"TCGA-OR-A5J1-01A": "a", "TCGA-OR-A5J2-01A": "b"}
