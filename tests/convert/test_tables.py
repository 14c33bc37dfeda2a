"""Tables for spreadsheets, and what every write promises."""

import csv

import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from tests.convert.conftest import AWKWARD, ring


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\t=1", "-cmd|x"])
def test_a_formula_becomes_text_in_cells_row_names_and_headers(text, tmp_path):
    table = pd.DataFrame(
        {text: [text], "coded": pd.Categorical([text])}, pd.Index([text], name=text)
    )
    mw.write_table(table, tmp_path / "t.tsv")
    safe = f"'{text}"
    assert rows(tmp_path / "t.tsv") == [[safe, safe, "coded"], [safe, safe, safe]]


def test_other_text_is_left_alone(tmp_path):
    texts = ["-1", "+2.5e-3", "-", "++", "ER+", "NA", "001", 'a"b', "a\tb", "a\nb", "Müller"]
    mw.write_table(pd.Series(texts, name="text"), tmp_path / "t.tsv", index=False)
    assert rows(tmp_path / "t.tsv") == [["text"], *([text] for text in texts)]


def test_numbers_keep_every_digit_and_gaps_are_empty(tmp_path):
    index = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["kind", "node"])
    table = pd.DataFrame(
        {"x": [-0.1 - 0.2, np.nan, 1e-300], "n": pd.array([2**62 + 1, None, -3], "Int64")}, index
    )
    mw.write_table(table, tmp_path / "t.tsv")
    assert rows(tmp_path / "t.tsv") == [
        ["kind", "node", "x", "n"],
        ["a", "1", "-0.30000000000000004", str(2**62 + 1)],
        ["a", "2", "", ""],
        ["b", "1", "1e-300", "-3"],
    ]


def test_the_node_table_keeps_names_as_text(awkward, tmp_path):
    awkward.write(tmp_path / "g.nodes.tsv")
    header, *body = rows(tmp_path / "g.nodes.tsv")
    assert header[:3] == ["id", "name", "subtype"]
    assert [row[1] for row in body] == [name.replace("=", "'=") for name in AWKWARD]


def test_the_edge_table_reads_back_as_layers(multiplex, tmp_path):
    multiplex.write(tmp_path / "g.tsv")
    assert rows(tmp_path / "g.tsv")[:2] == [
        ["source", "target", "weight", "interaction", "layer"],
        ["C", "B", "0.5", "rna", "rna"],
    ]
    back = mw.read_graph(tmp_path / "g.tsv")
    assert back["rna"] == multiplex["rna"].subgraph(["A", "B", "C"])
    assert back["protein"] == multiplex["protein"]


def test_a_write_that_fails_halfway_leaves_the_old_file(multiplex, tmp_path, monkeypatch):
    def fill_the_disk(stream, *_):
        stream.write(b"half")
        raise OSError("no space left")

    path = tmp_path / "g.graphml"
    path.write_text("old")
    monkeypatch.setattr("multiplexwalk.formats.graphml.write_rows", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        multiplex.write(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("g.gexf", {}, "'g.gexf'.*cx2"),
        ("missing/g.cx2", {}, "does not exist"),
        ("g.cx2", {"view": "flat"}, "view must be one of"),
        ("g.cx2", {"color": "tissue"}, "color must be one of.*'subtype'.*'tissue'"),
        ("g.cx2", {"size": "stage"}, "holds numbers; 'stage'"),
        ("g.graphml", {"color": "stage"}, "holds no style"),
        ("g.cx2", {"n_neighbors": 0}, "n_neighbors"),
        ("g.cx2", {"n_neighbors": "all"}, "n_neighbors.*None"),
    ],
)
def test_bad_requests_are_named(multiplex, tmp_path, name, options, message):
    with pytest.raises(mw.InputError, match=message):
        multiplex.write(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_control_character_is_refused_by_graphml_and_kept_by_cx2(tmp_path):
    graph = ring(["a\x0bb", "c"])
    with pytest.raises(mw.InputError, match=r"control character.*CX2"):
        graph.write(tmp_path / "g.graphml")
    graph.write(tmp_path / "g.cx2")
    assert mw.read_graph(tmp_path / "g.cx2") == graph


def test_a_csv_file_has_commas(tmp_path):
    table = pd.DataFrame({"a,b": [1.5, 2.5], "c": ["x,y", "z"]}, ["p", "q"])
    mw.write_table(table, tmp_path / "table.csv")
    assert pd.read_csv(tmp_path / "table.csv", index_col=0).equals(table)


def test_runs_of_numbers_are_written_as_pandas_writes_them(tmp_path, monkeypatch):
    monkeypatch.setattr("multiplexwalk.formats.cells._BLOCK_CELLS", 100)
    rng = np.random.default_rng(0)
    floats = rng.choice([0.25, -3.0, np.nan, np.inf], (50, 6))
    table = pd.DataFrame(floats, columns=list("abcdef")).rename_axis("row")
    table.insert(2, "text", "x")
    table = table.assign(g=np.arange(50), h=-7, i=np.float32(0.5))
    mw.write_table(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == table.to_csv(lineterminator="\n")
