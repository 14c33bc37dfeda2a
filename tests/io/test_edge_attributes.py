"""The further columns of edge lists."""

from pathlib import Path

import pandas as pd
import pytest

import multiplexwalk as mw
from tests.convert.conftest import with_evidence

TEXT = """from,to,score,sign,effect,direct,pmid,evidence
A,B,0.9,1,0.5,TRUE,10000001,ChIP
B,C,0.4,-1,NA,false,10000002,
"""


@pytest.mark.parametrize("text", [TEXT, TEXT.replace(",", ";").replace("0.", "0,")])
def test_further_columns_keep_their_types(saved, text):
    expected = pd.DataFrame(
        {"source": ["A", "B"], "target": ["B", "C"], "weight": [0.9, 0.4], "sign": [1, -1]}
        | {"effect": [0.5, None], "direct": [True, False], "pmid": ["10000001", "10000002"]}
        | {"evidence": ["ChIP", None]}
    )
    pd.testing.assert_frame_equal(mw.read_graph(saved(text)).edge_table(), expected)


def test_attributes_are_chosen_by_option(saved):
    path = saved(TEXT)
    assert list(mw.read_edges(path, attributes=False)) == ["source", "target", "weight"]
    assert list(mw.read_edges(path, attributes=["Sign"]))[3:] == ["sign"]
    with pytest.raises(mw.InputError, match="attributes"):
        mw.read_edges(path, attributes=["mode"])


def test_an_ignored_weight_does_not_return_as_one(saved):
    edges = mw.read_graph(saved("from,to,correlation\nA,B,-0.5\n"), weight=False).edge_table()
    assert edges.to_numpy().tolist() == [["A", "B", 1, -0.5]]


def test_trrust_has_its_mode_and_a_sif_its_interactions(tmp_path):
    trrust = Path(__file__).parents[1] / "cases/networks/pubmed-id-as-weight/trrust.tsv"
    assert mw.read_edges(trrust)["mode"].iloc[0] == "Repression"
    (path := tmp_path / "g.sif").write_text("A activates B\nB inhibits C\n")
    for edges in (mw.read_edges(path), mw.read_graph(path, layer=False).edge_table()):
        assert edges["interaction"].tolist() == ["activates", "inhibits"]


def test_our_own_table_of_edges_comes_back_with_them(tmp_path):
    edges = pd.DataFrame(
        {"source": ["A", "B"], "target": "C", "sign": [1, -1], "note": ["x", None]}
    )
    layer = mw.Layer.from_edges(edges, directed=True)
    for graph in (layer, mw.Multiplex({"a": layer, "b": with_evidence()["plain"]})):
        graph.write(tmp_path / "g.tsv")
        assert mw.read_graph(tmp_path / "g.tsv") == graph
