import csv
import gzip
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

import multiplexwalk as mw
from multiplexwalk import DataWarning, InputError
from multiplexwalk.io import source, text_sheet

EXPECTED = pd.DataFrame({"TP53": [1.5, 2.0], "MYC": [3.0, np.nan]}, index=["a", "b"])


def same(table, expected=EXPECTED):
    assert list(table.index) == list(expected.index)
    assert list(table.columns) == list(expected.columns)
    np.testing.assert_array_equal(table.to_numpy(float), expected)


SOURCES = {
    "GCT 1.2": "#1.2\n2\t2\nName\tDescription\ta\tb\nTP53\t7157\t1.5\t2\nMYC\tna\t3\t\n",
    "GCT 1.3": "#1.3\n2\t2\t1\t1\nid\tgc\ta\tb\n"
    "dose\tna\t5\t10\nTP53\t0.4\t1.5\t2\nMYC\t0.5\t3\tNaN\n",
    "cBioPortal": "Hugo_Symbol\tEntrez_Gene_Id\ta\tb\nTP53\t7157\t1.5\t2\nMYC\t4609\t3\tNA\n",
    "GEO": '!Series_title\t"A 5" study"\n\n!Sample_title\t"x"\t"y"\n!series_matrix_table_begin\n'
    '"ID_REF"\t"a"\t"b"\n"TP53"\t1.5\t2\n"MYC"\t3\tnull\n!series_matrix_table_end\n',
    "Firehose": "Hybridization REF\ta\tb\ngene_id\tcount\tcount\nTP53\t1.5\t2\nMYC\t3\tNA\n",
    "featureCounts": "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta\tb\n"
    "TP53\t17\t1\t9\t-\t9\t1.5\t2\nMYC\t8\t1\t5\t+\t5\t3\tNA\n",
}


@pytest.mark.parametrize("source", SOURCES)
def test_known_sources_need_no_option(saved, source):
    same(mw.read_table(saved(SOURCES[source])))


def test_write_table_header_is_one_field_short(saved):
    same(mw.read_table(saved('"a" "b"\n"TP53" 1.5 2\n"MYC" 3 NA\n'), samples_in="columns"))


@pytest.mark.parametrize(
    "missing", ["", "NA", "n/a", "NaN", "#N/A", "--", "[Not Available]", "nULL"]
)
def test_spellings_of_missing(saved, missing):
    same(mw.read_table(saved(f"gene,a,b\nTP53,1.5,2\nMYC,3,{missing}\n")))


@pytest.mark.parametrize(
    "stored", [lambda t: t, lambda t: t.reset_index(), lambda t: t.astype(str)]
)
def test_parquet(tmp_path, stored):
    stored(EXPECTED.T.rename_axis("gene")).to_parquet(tmp_path / "x.parquet")
    same(mw.read_table(tmp_path / "x.parquet"))


def write_with_mudata(path, modalities):
    pytest.importorskip("mudata").MuData(modalities).write(path)


def write_with_h5py(path, modalities):
    """The layout of an h5mu file, for versions of anndata that mudata does not support."""
    import anndata
    import h5py

    with h5py.File(path, "w", userblock_size=512) as root:
        anndata.io.write_elem(root, "mod", modalities)
    with path.open("r+b") as file:
        file.write(b"MuData (format-version=0.1.0)")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("write_h5mu", [write_with_mudata, write_with_h5py])
def test_h5ad_and_h5mu(tmp_path, write_h5mu):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    dense, sparse = anndata.AnnData(EXPECTED), anndata.AnnData(EXPECTED.add_prefix("p"))
    sparse.X = csr_matrix(sparse.X)
    dense.obs["time"], dense.obs["event"] = [5, 6], [True, False]
    dense.write_h5ad(tmp_path / "x.h5ad")
    write_h5mu(tmp_path / "x.h5mu", {"rna": dense, "protein": sparse})
    same(mw.read_table(tmp_path / "x.h5ad"))
    assert mw.read_survival(tmp_path / "x.h5ad")["event"].to_dict() == {"a": 1, "b": 0}
    tables = mw.read_omics(tmp_path / "x.h5mu")
    same(tables["rna"])
    same(tables["protein"], EXPECTED.add_prefix("p"))
    with pytest.raises(InputError, match="read_omics"):
        mw.read_table(tmp_path / "x.h5mu")


def test_other_worksheets_are_reported(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(tmp_path / "x.xlsx") as book:
        EXPECTED.T.to_excel(book, sheet_name="rna", index_label="gene")
        EXPECTED.to_excel(book, sheet_name="protein")
    with pytest.warns(DataWarning, match="'rna' and not 'protein'"):
        same(mw.read_table(tmp_path / "x.xlsx"))


def test_repeated_and_blank_gene_names_are_kept(saved):
    path = saved("Hugo_Symbol,Entrez_Gene_Id,a,b\nA,1,1,2\nA,2,3,4\nA.1,3,5,6\n,77,7,8\n")
    assert mw.read_table(path).loc["a"].to_dict() == {"A": 1, "A.2": 3, "A.1": 5, "77": 7}


@pytest.mark.parametrize("name", ["Total", "__no_feature"])
def test_totals_are_left_out(saved, name):
    with pytest.warns(DataWarning, match=name):
        same(mw.read_table(saved(f"gene,a,b\nTP53,1.5,2\nMYC,3,\n{name},4.5,2\n")))


def test_ids_may_start_with_a_hash(saved):
    table = mw.read_table(saved("id,x,y\n#1,1,2\n#2,3,4\n"), samples_in="rows")
    assert table["y"].to_dict() == {"#1": 2, "#2": 4}


def test_a_clinical_layer_keeps_its_categories_and_loses_its_outcome(saved):
    path = saved("patient,age,sex,er,vital_status\na,50,F,-,1\nb,61,M,+,0\nc,,F,NA,0\nd,4,F,+,1\n")
    with pytest.warns(DataWarning, match="vital_status"):
        table = mw.read_table(path)
    assert table.loc["a"].to_dict() == {"age": 50, "sex": "F", "er": "-"}
    assert table.loc["c"].isna().tolist() == [True, False, True]


def test_a_label_beside_many_features_is_not_a_feature(saved):
    rows = [f"p{i},{'AB'[i % 2]}," + ",".join(["1.5"] * 9) for i in range(4)]
    with pytest.warns(DataWarning, match="'group'"):
        table = mw.read_table(saved("\n".join(["patient,group," + ",".join("abcdefghi"), *rows])))
    assert list(table.columns) == list("abcdefghi")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("gene,a,b\nX,1,2\nY,3,oops\nZ,5,6\n", "line 3, row 'Y', column 'b'.*'oops'"),
        ("gene,a,b\nX,1,oops\nY,3,4\n", "line 2, row 'X', column 'b'.*'oops'"),
        (",a,b\nX,oops,NA\nY,3,4\nZ,5,6\n", "line 2, row 'X', column 'a'.*'oops'"),
        ("gene,a,b\nX,1,2\nY,3,4\nZ,5", "line 4 .* 2 fields"),
        ("gene,a,b\nX,1,2\nY,3,4,5\nZ,5,6\n", "line 3 .* 4 fields"),
        ("gene,a,b\nX,1,2,3\nY,3,4,5\n", "no name"),
        ("gene\ta\tb\nX\t1,234\t2\nY\t3\t4\n", "thousands separator"),
        ("gene\ta\tb\nX\t1,234\t2.5\nY\t3.25\t4\n", "'1,234'"),
        ('gene,a,b\nW,0,0\n"X,1,2\nY,3,4\n"Z",5,6\nV,1,1\n', "quote"),
        ("gene,a,b,a\nX,1,2,3\n", "sample ids.*repeated: 'a'"),
        ("X,1.5,2.5\nY,3.5,4.5\n", "first row holds values"),
        ("a,b,c\n1.5,2.5,1\n3.5,4.5,1\n", "first column holds values"),
        ("X,9,2\nY,3,4\n", "first row holds values"),
        ("gene,a,b\nW,ND,1\nX,ND,1\nY,ND,1\nZ,1,1\n", "line 2, row 'W', column 'a'"),
        ("gene,sample,count,tpm\nX,a,1,2\nX,b,2,3\n", "each pair.*columns='tpm'"),
        ("gene,sample,value\nX,a,1\nX,a,2\n", "come again with another value"),
        ("gene,a,b\n", "no rows"),
        ("", "empty"),
        (
            '!Series_title\t"x"\n"ID_REF"\t"GSM1"\t"GSM2"\n!series_matrix_table_end\n',
            "supplementary",
        ),
        ("#1.2\n3\t2\nName\tDescription\ta\tb\nX\tx\t1\t2\n", "promises 3 x 2"),
        ("Hybridization REF\ta\ta\nid\tcount\trpm\nX\t1\t2\n", "several measures"),
        ("sample\ttime\tevent\na\t1\t1\n", "read_survival"),
        ("protein1 protein2 combined_score\na b 1\n", "read_edges"),
        ('<?xml version="1.0"?><graphml/>', "read_graph"),
        ('[{"CXVersion": "2.0"}]', "read_graph"),
        ("<!DOCTYPE html><html>", "web page"),
        (gzip.compress(b"gene,a,b\n" + b"X,1,2\n" * 99, mtime=0)[:-9], "whole"),
    ],
)
def test_refusals_name_the_file_and_the_cause(saved, content, message):
    with pytest.raises(InputError, match=f"table.txt.*{message}"):
        mw.read_table(saved(content), samples_in="columns")


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        mw.read_table(tmp_path / "absent.tsv")
    with pytest.raises(InputError, match="folder"):
        mw.read_table(tmp_path)


@pytest.mark.parametrize("shape", [(900, 6), (12, 2100)], ids=["tall", "wide"])
def test_many_pieces_give_the_same_table_and_true_line_numbers(saved, monkeypatch, shape):
    monkeypatch.setattr(text_sheet, "_PIECE", 2000)
    monkeypatch.setattr(text_sheet, "_PIECE_ROWS", 1)
    values = np.random.default_rng(0).normal(size=shape)
    values[-2, 3] = np.nan
    expected = pd.DataFrame(values).rename(index="r{}".format, columns="c{}".format)
    content = expected.to_csv(na_rep="N/A", quoting=2)
    same(mw.read_table(saved(content), samples_in="rows"), expected)
    with pytest.raises(InputError, match=f"line {shape[0]}, row 'r{shape[0] - 2}', column 'c3'"):
        mw.read_table(saved(content.replace("N/A", "low")), samples_in="rows")


@pytest.mark.parametrize(
    "dialect",
    [
        {"sep": "\t"},
        {"sep": ",", "quoting": csv.QUOTE_ALL, "na_rep": "NA"},
        {"sep": ";", "decimal": ",", "na_rep": "null"},
        {"sep": ",", "float_format": " %.2f"},
    ],
)
@pytest.mark.parametrize("name", ["plain", 'a "b", c; d', "two\nlines"])
def test_wide_rows_keep_their_quotes_gaps_and_decimal_mark(saved, dialect, name):
    values = np.random.default_rng(0).normal(size=(4, text_sheet._WIDE + 5)).round(2)
    values[1, [0, -1]] = values[3, -1] = np.nan
    expected = pd.DataFrame(values, ["NA", "001", name, "é"]).rename(columns="c{}".format)
    content = expected.to_csv(lineterminator="\n", **dialect).replace("\n001", "\n\n001")
    same(mw.read_table(saved(content), samples_in="rows"), expected)


def test_a_wide_row_that_is_cut_short_is_refused(saved):
    table = pd.DataFrame(0.5, list("abcd"), [f"c{j}" for j in range(text_sheet._WIDE)])
    content = table.to_csv(lineterminator="\n").replace("\nb,0.5", "\nb")
    with pytest.raises(InputError, match=r"line 3 \(starting 'b'\) has 1,000 fields"):
        mw.read_table(saved(content), samples_in="rows")


def test_a_warning_points_at_the_line_that_asked_for_the_table(saved):
    with pytest.warns(DataWarning, match="totals") as caught:
        mw.read_table(saved("gene,a,b\nTP53,1,2\nMYC,3,4\nTotal,4,6\n"))
    assert caught[0].filename == __file__


def test_a_table_too_large_for_memory_is_refused_before_it_is_read(saved, monkeypatch):
    path = saved("gene,a,b\n" + "X,1,2\n" * 500)
    with path.open("r+b") as file:
        file.truncate(2**28)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**20))
    with pytest.raises(InputError, match="GiB"):
        mw.read_table(path)


def test_an_endless_line_is_refused(saved, monkeypatch):
    monkeypatch.setattr(source, "MAX_LINE", 100)
    with pytest.raises(InputError, match="over 100 characters"):
        mw.read_table(saved("x" * 500))


@pytest.mark.parametrize("name", ["HLX−AS1", "µ", "α→β", "数"])
@pytest.mark.parametrize("n_rows", [1, 120_000])
def test_odd_characters_among_numbers_stay_what_they_are(saved, name, n_rows):
    content = f"gene\t{name}\tb\n" + "".join(f"é{i}\t0\t1\n" for i in range(n_rows))
    for encoding in ("utf-8", "utf-16", *["cp1252"] * (name == "µ")):
        table = mw.read_table(saved(content, encoding=encoding))
        assert (table.index[0], table.columns[-1]) == (name, f"é{n_rows - 1}")
