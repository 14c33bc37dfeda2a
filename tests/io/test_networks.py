"""Edge lists, seeds and gene sets."""

import pytest

import multiplexwalk as mw
from multiplexwalk import DataWarning, InputError

PLAIN = [("A", "B"), ("B", "C")]
WEIGHTED = [("A", "B", 400), ("B", "C", 900)]


def rows(table):
    """Without any attributes."""
    known = table.filter(["source", "target", "weight", "layer", "directed"])
    return list(known.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("A\tB\nB\tC\n", PLAIN),
        ("# my edges\nA B\nB C\n", PLAIN),
        ("# source and target\nA B 400\nB C 900\n", WEIGHTED),
        ("A,B,400\nB,C,900", WEIGHTED),
        ("1 2\n2 10\n", [("1", "2"), ("2", "10")]),
        ("Gene1\tGene2\nA\tB\nB\tC\n", PLAIN),
        ("Our network\nsource target\nA B\nB C\n", PLAIN),
        ("source,target\nA,B\nsource,target\nB,C\n", PLAIN),
        ("Weight,Target,Source\n400,B,A\n900,C,B\n", WEIGHTED),
        ("x,y,score\nA,B,400\nB,C,900\n", WEIGHTED),
        ("protein1 protein2 fusion combined_score\nA B 0 400\nB C 0 900\n", WEIGHTED),
        ("#node1\tnode2\tnode1_id\tcombined_score\nA\tB\t1\t400\nB\tC\t2\t900\n", WEIGHTED),
        (
            "#BioGRID Interaction ID\tOfficial Symbol Interactor A\tOfficial Symbol Interactor B\t"
            "Experimental System\tScore\n1\tA\tB\tTwo-hybrid\t-\n2\tB\tC\tPCA\t-3.5\n",
            PLAIN,
        ),
        ("A 1 1\nB 2 1\n", [("A", "1", 1), ("B", "2", 1)]),
        ("1 A 1\n2 B 1\n", [("1", "A", 1), ("2", "B", 1)]),
        ("A pp B\nB pp C\n", PLAIN),
        ("1 pp 2\n2 pp 3\n", [("1", "2"), ("2", "3")]),
        ('"V1","V2"\n"A","B"\n"B","C"\n', PLAIN),
        ('"","V1","V2"\n"1","A","B"\n"2","B","C"\n', PLAIN),
        ("0,1\nA,B\nB,C\n", PLAIN),
        ("u v\nA B\nB C\n", PLAIN),
        ("u v\nv w\n", [("u", "v"), ("v", "w")]),
    ],
)
def test_edge_lists(saved, content, expected):
    assert rows(mw.read_edges(saved(content))) == expected


def test_sif_has_several_targets_and_lone_nodes(saved):
    with pytest.warns(DataWarning, match="'D'"):
        edges = mw.read_edges(saved("A a\tpp\tB\tC\nD\nB\n", "x.SIF"))
    assert rows(edges) == [("A a", "B"), ("A a", "C")]


def test_a_layer_column_splits_the_file(saved):
    layers = mw.read_layers(saved("layer,from,to\nppi,A,B\n2,C,D\nppi,B,C\n"))
    assert {name: rows(t) for name, t in layers.items()} == {"ppi": PLAIN, "2": [("C", "D")]}
    assert list(mw.read_layers(saved("A B\n", "ppi.tsv.gz"))) == ["ppi"]


@pytest.mark.parametrize(
    ("line", "columns"), [("{0} {1} {2}\n", (None, None, 3)), ("{2} {0} {1}\n", (2, "3", 1))]
)
def test_an_unnamed_layer_column_is_asked_about(saved, line, columns):
    path = saved("".join(line.format(*edge, layer) for layer in "xy" for edge in PLAIN))
    with pytest.raises((DataWarning, InputError), match="_column="):
        mw.read_layers(path)
    options = dict(zip(("source_column", "target_column", "layer_column"), columns, strict=True))
    layers = mw.read_layers(path, **options)
    assert {name: rows(t) for name, t in layers.items()} == {"x": PLAIN, "y": PLAIN}


@pytest.mark.parametrize(
    ("content", "message", "expected"),
    [
        ("from,to,pvalue\nA,B,0.1\nB,C,0.2\n", "no weights", PLAIN),
        ("from,to,count\nA,B,400\nB,C,900\n", "weight_column='count'", PLAIN),
        ("Gene name\tPartner gene\nA\tB\nB\tC\n", "as a header", PLAIN),
        ("Human protein interactions, release 4\nA,B\nB,C\n", "as a header", PLAIN),
        ("A\tB\t21000001\nB\tC\t9000002\n", "no weights", PLAIN),
        ("A\tB\nC\nB\tC\n", "nameless node, on line 2", PLAIN),
        ("A\tB\n#A\tC\nA\t-\nB\tC\n", "2 edges.*line 2, 3", PLAIN),
        ("My network\nA\tB\nB\tC\n", "skipped 'My network'", PLAIN),
        ("A\tB\nb\tC\n", "B and b", [("A", "B"), ("b", "C")]),
        ("gene1 gene2\ngene3 gene4\n", "as an edge", [("gene1", "gene2"), ("gene3", "gene4")]),
        ("geneA geneB\ngeneC geneD\n", "as an edge", [("geneA", "geneB"), ("geneC", "geneD")]),
    ],
)
def test_choices_are_reported(saved, content, message, expected):
    with pytest.warns(DataWarning, match=message):
        assert rows(mw.read_edges(saved(content))) == expected


def test_unclear_columns_are_named_by_option(saved):
    path = saved("doid,disease_name,entrez,symbol\nB,flu,1,A\nC,gout,2,B\n")
    with pytest.raises(InputError, match="source_column"):
        mw.read_edges(path)
    with pytest.warns(DataWarning, match="no weights"):
        assert rows(mw.read_edges(path, source_column="symbol", target_column="doid")) == PLAIN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A\tB\t1\nB\tC\t-1\n", "line 2.*zero or more"),
        ("A\tB\t1\nB\tC\nC\tD\t1\n", "line 2.*weight"),
        ("A\tB\theavy\nB\tC\t1\nC\tD\t1\n", "line 1.*'heavy'"),
        ("ppi 1 2\nppi 2 3\n", "source_column"),
        ("1 2 3 0.5\n1 3 4 0.5\n", "source_column"),
        ("x 1 2\nx 2 3\ny 1 3\ny 3 4\n", "source_column"),
        ("A\nB\n", "one column"),
        ("source,target\n", "no edges"),
        (",A,B\nA,0.0,0.5\nB,0.5,0.0\n", "adjacency"),
        (",A,B,C\nA,0,1,0\nB,1,0,1\nC,0,1,0\n", "adjacency"),
    ],
)
def test_faulty_edge_lists(saved, content, message):
    with pytest.raises(InputError, match=message):
        mw.read_edges(saved(content))


@pytest.mark.parametrize(
    "text",
    [
        "TP53,NA,7157",
        " TP53, NA;7157, TP53,",
        "TP53 NA\t7157",
        "Gene symbol\r\nTP53\r\n\r\nNA\r\n7157\r\n",
        "# mine\n- TP53  # a guardian\n- NA\n- 7157",
        "1. TP53\n2. NA\n3. 7157",
        "['TP53', 'NA', '7157']",
        'c("TP53", "NA",\n "7157")',
        "rank,symbol,name\n1,TP53,x\n2,NA,y\n3,7157,z",
    ],
)
def test_seeds_as_pasted_or_saved(saved, text):
    expected = {"TP53": 1, "NA": 1, "7157": 1}
    assert mw.read_seeds(text) == mw.read_seeds(saved(text, encoding="utf-16")) == expected


@pytest.mark.parametrize(
    "text",
    ["A=2, OMIM:1 = 0.5", "A\t2\nOMIM:1\t0,5", "A,2\nOMIM:1,0.5", "gene weight\nA 2\nOMIM:1 .5"],
)
def test_weighted_seeds(text):
    assert mw.read_seeds(text) == {"A": 2, "OMIM:1": 0.5}


def test_numeric_seeds_are_names():
    assert list(mw.read_seeds("7157 1956")) == list(mw.read_seeds("7157,1956")) == ["7157", "1956"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("absent.txt", "no such file"),
        (" , ", "no names"),
        ("A=-1", "zero or more"),
        ("A=1,A=2", "Keep one"),
        ("TP53\t7157\nEGFR\t1956", "weight or an id"),
        ("A\t2\nB", "a name and a weight"),
    ],
)
def test_faulty_seeds(text, message):
    with pytest.raises(InputError, match=message):
        mw.read_seeds(text)


def test_gene_sets(saved):
    content = 'one\ta 5" set\tA\tNA\tA\t\r\n\r\ntwo words\t\t7157\tB,1.0\r\nnone\tempty\r\n'
    with pytest.warns(DataWarning, match="'none'"):
        sets = mw.read_gene_sets(saved(content, "x.gmt.gz"))
    assert sets == {"one": ["A", "NA"], "two words": ["7157", "B"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [("s\t\tA\ns\t\tB\n", "second set"), ("g\t1.5\t2.5\n", "values"), ("A\nB\n", "no gene sets")],
)
def test_faulty_gene_sets(saved, content, message):
    with pytest.raises(InputError, match=message):
        mw.read_gene_sets(saved(content))
