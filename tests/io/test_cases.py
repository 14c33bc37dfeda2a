"""Small files in the shapes of real ones, each with its right value."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import multiplexwalk as mw
from multiplexwalk import DataWarning, InputError

CASES = Path(__file__).parents[1] / "cases"
TCGA = [f"TCGA-ZZ-000{i}" for i in range(4)]


def file(case, name="*"):
    (path,) = CASES.glob(f"*/{case}/{name}")
    return path


def warns(message):
    return pytest.warns(DataWarning, match=message) if message else nullcontext()


def rows(table, index=True):
    return list(table.itertuples(index=index, name=None))


@pytest.mark.parametrize(
    ("case", "warning", "samples", "features", "values"),
    [
        ("cptac-tmt", "", "A B", "TP53 MYC", [[1.1, 0.1], [-0.5, 0.5]]),
        ("detection-p", "Pval", "S1 S2", "cg00000001 cg00000002", [[0.61, 0.35], [0.12, 0.88]]),
        ("mzmine", "", "S1 S2", "1 2", [[5000.5, 1500.5], [6100.1, 1100.1]]),
        (
            "survival-among-features",
            "outcome",
            "P1 P2 P3",
            "TP53 MYC",
            [[1.5, 4], [2, 5.5], [3, 6]],
        ),
        (
            "header-short-and-trailing-tab",
            "",
            "TCGA-ZZ-0001-01A TCGA-ZZ-0002-01A",
            "hsa-mir-1 hsa-mir-2",
            [[1, 1.5], [2, 3]],
        ),
        ("maf", "", "TCGA-ZZ-0001 TCGA-ZZ-0002", "TP53 KRAS", [[1, 0], [0, 1]]),
        ("maxquant", "", "A B", "P00001;P00002 P00003", [[5100, 9100], [6200, np.nan]]),
        ("olink-long", "", "A1 A2", "IL6 TNF", [[3.5, 4.5], [2.5, 6.5]]),
        ("qiime-otu", "", "gutA skinB", "a1f0 9bc2", [[0, 7], [3, 0]]),
    ],
)
def test_omics_tables(case, warning, samples, features, values):
    with warns(warning):
        table = mw.read_table(file(case))
    assert (list(table.index), list(table.columns)) == (samples.split(), features.split())
    np.testing.assert_array_equal(table, values)


def test_gistic_lesions():
    with warns("'q values', 'Broad or Focal'"):
        table = mw.read_table(file("gistic-all-lesions"))
    assert list(table.index) == [f"TCGA-ZZ-{i:04}-01A" for i in range(12)]


@pytest.mark.parametrize(
    ("reader", "case", "message"),
    [
        (mw.read_table, "gdc-star", "one sample. Give the folder"),
        (mw.read_table, "htseq-no-header", "first row holds values.*Give the folder"),
        (mw.read_table, "seg", "segments.*Map them to genes"),
        (mw.read_graph, "cx1", "as CX2"),
        (mw.read_graph, "xgmml", "as CX2 or GraphML"),
        (mw.read_seeds, "all-diseases", "several sets.*where='disease_id=OMIM:1'"),
        (mw.read_seeds, "deseq2", "'log2FoldChange', 'padj'.*where='padj<0.05'.*column="),
        (mw.read_seeds, "entrez-two-a-line", "a weight or an id"),
        (mw.read_survival, "all-living-dropped", "without the event, only 0.*curve would be wrong"),
        (mw.read_survival, "dates-as-digits", "'follow_up' holds dates.*start_column"),
        (mw.read_survival, "dates", "time_column.*start_column"),
    ],
)
def test_refusals(reader, case, message):
    with pytest.raises(InputError, match=message):
        reader(file(case))


@pytest.mark.parametrize(
    ("case", "warning", "expected"),
    [
        ("firehose-picked", "", [("tcga-zz-0001", 900, 0), ("tcga-zz-0002", 120, 1)]),
        ("repeated-column", "", [(TCGA[1], 100, 1), (TCGA[2], 70, 0)]),
        ("merged-header", "not 'Relapse-free", [("A", 30, 1), ("B", 40, 0), ("C", 45, 0)]),
        ("alive-with-death-day", "0002': alive", [(TCGA[1], 100, 1), (TCGA[2], 300, 0)]),
        ("event-time-names", "", [("A", 14.5, 1), ("B", 6, 0)]),
        ("maftools-names", "", [(TCGA[1], 365, 1), (TCGA[2], 792, 0)]),
        ("negative-follow-up", "days_to_last_follow_up", [(TCGA[1], 100, 1), (TCGA[3], 500, 0)]),
        ("several-follow-ups", "latest", [(TCGA[1], 100, 1), (TCGA[2], 700, 0)]),
    ],
)
def test_survival(case, warning, expected):
    with warns(warning):
        assert rows(mw.read_survival(file(case))) == expected


def test_survival_from_dates():
    named = {"time_column": "last_contact_date", "start_column": "diagnosis_date"}
    assert rows(mw.read_survival(file("dates"), **named)) == [("A", 365, 1), ("B", 731, 0)]
    digits = mw.read_survival(file("dates-as-digits"), start_column="diagnosis")
    assert rows(digits) == [("A", 365, 1), ("B", 1827, 0)]


@pytest.mark.parametrize(
    ("case", "warning", "expected"),
    [
        ("depmap-model", "", [("ACH-900001", "PT-a", "Lung"), ("ACH-900002", "PT-a", "Lung")]),
        (
            "merged-header",
            "",
            [("A", 50, 30, 1, 10, 1), ("B", 60, 40, 0, 40, 0), ("C", 61, 45, 0, 20, 1)],
        ),
        ("notes-sheet-first", "'data' and not 'Notes'", [("A", "M"), ("B", "F")]),
        ("patients-in-columns", "", [("TCGA.ZZ.0001", 61, "Male"), ("TCGA.ZZ.0002", 55, "Female")]),
        ("qiime-types-row", "", [("S1", "gut", 3), ("S2", "skin", 9)]),
    ],
)
def test_clinical(case, warning, expected):
    with warns(warning):
        assert rows(mw.read_clinical(file(case))) == expected


@pytest.mark.parametrize("sheet", ["data", "DATA", 2])
def test_a_worksheet_is_chosen(sheet):
    assert list(mw.read_clinical(file("notes-sheet-first"), sheet=sheet)) == ["sex"]


@pytest.mark.parametrize(
    ("case", "warning", "expected"),
    [
        ("cytoscape-edge-table", "", [("AAA", "BBB"), ("BBB", "CCC")]),
        ("genes-that-look-like-a-header", "", [("ID1", "ID3"), ("TP53", "MDM2")]),
        ("header-that-looks-like-genes", "", [("TP53", "MDM2"), ("TP53", "ATM")]),
        ("hippie", "", [("11", "22", 0.7), ("22", "33", 0.6)]),
        ("hpo", "", [("TP53", "OMIM:1"), ("MYC", "OMIM:2")]),
        ("mitab", "", [("P00001", "P00002"), ("P00002", "P00003")]),
        ("pathway-commons", "", [("AAA", "BBB"), ("BBB", "CCC")]),
        (
            "pubmed-id-as-weight",
            "",
            [("AAA", "BBB"), ("AAA", "CCC"), ("CCC", "BBB"), ("CCC", "DDD")],
        ),
        ("reactome-fi-direction", "", [("BBB", "AAA", 1), ("AAA", "CCC", 1)]),
    ],
)
def test_networks(case, warning, expected):
    with warns(warning):
        assert rows(mw.read_edges(file(case), attributes=False), index=False) == expected
        assert rows(mw.read_edges(file(case)).iloc[:, : len(expected[0])], index=False) == expected


def test_gml():
    assert rows(mw.read_graph(file("gml")).edge_table(), index=False) == [("AAA", "BBB", 1)]


@pytest.mark.parametrize(
    ("case", "options", "expected"),
    [
        ("ignored-score", {}, {"TP53": 8, "MYC": 0.05}),
        ("ignored-score", {"weight_column": False}, {"TP53": 1, "MYC": 1}),
        ("r-write-table", {}, {"TP53": 1, "MYC": 1}),
        ("r-write-table-entrez", {}, {"7157": 1, "4609": 1}),
        ("all-diseases", {"where": "disease_id=OMIM:1"}, {"TP53": 1, "ATM": 1}),
        ("deseq2", {"where": "padj<0.05"}, {"TP53": 1}),
        (
            "deseq2",
            {"where": "padj <= 1", "weight_column": "log2FoldChange"},
            {"TP53": 2.1, "MYC": 0.01},
        ),
        ("deseq2", {"column": "gene"}, {"TP53": 1, "MYC": 1, "EGFR": 1}),
    ],
)
def test_seeds(case, options, expected):
    assert mw.read_seeds(file(case), **options) == expected


def test_sets_without_descriptions():
    sets = mw.read_gene_sets(file("sets-without-description"))
    assert sets == {"first": ["ATM", "TP53", "CHEK2"], "second": ["TP53", "MYC", "ATM"]}


def test_a_sample_table_leads_from_patients_to_samples():
    cna, patients, samples = (file("cbio*", f"{n}.txt") for n in ("cna", "patient", "sample"))
    survival = mw.read_cohort({"cna": cna}, survival=patients, clinical=samples).survival
    assert rows(survival) == [("P-1-T01", 9, 1), ("P-2-T01", 30, 0)]


def test_a_name_that_r_made_of_two_goes_to_neither():
    tables = mw.read_omics({name: file("plus-minus", f"{name}.csv") for name in "ab"})
    assert list(tables["b"].index) == ["X6h.P", "X6h.P.1", "c1", "c2", "c3"]


def test_one_of_two_aliquots_joins_the_layers():
    with warns("1 further aliquot.*11R-A000"):
        tables = mw.read_omics({n: file("replicate-aliquots", f"{n}.tsv") for n in ("rna", "meth")})
    assert list(tables["rna"].index) == list(tables["meth"].index)
    assert tables["rna"]["TP53"].tolist() == [2, 3, 4]
