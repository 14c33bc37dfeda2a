import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import multiplexwalk as mw
from multiplexwalk.cli.main import main

LAYERS = "ppi=ppi.tsv pathway.tsv"


@pytest.fixture(autouse=True)
def network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    genes = mw.datasets.simulated_genes(60).genes
    for name in ("ppi", "pathway"):
        genes[name].edge_table().to_csv(f"{name}.tsv", sep="\t", index=False)
    Path("seeds.txt").write_text("G01\nG05\nG09\n")
    Path("sets.gmt").write_text("one\t\tG01\tG05\tG09\ntwo\tabout\tG02\tG06\n")
    return mw.Multiplex(
        {name: mw.Layer.from_edges(mw.read_edges(f"{name}.tsv")) for name in ("ppi", "pathway")}
    )


def run(arguments):
    return CliRunner().invoke(main, f"rank {arguments} -o out", catch_exceptions=False)


def written(name):
    return pd.read_csv(f"out/{name}", sep="\t")


def assert_ranks_as(ranking):
    table, expected = written("ranking.tsv"), ranking.top(None)
    assert list(table["node"]) == list(expected.index.get_level_values("node"))
    assert_allclose(table["score"], expected["score"])


@pytest.mark.parametrize("seeds", ["G01,G05,G09", "seeds.txt", "G01 --seeds G05,G09"])
def test_ranking_subnetwork_and_record(network, seeds):
    assert run(f"{LAYERS} --seeds {seeds} --top 4").exit_code == 0
    ranking = mw.rwr(network, ["G01", "G05", "G09"])
    assert_ranks_as(ranking)
    assert mw.read_graph("out/subnetwork.graphml") == ranking.subnetwork(4)
    assert set(mw.read_graph("out/subnetwork.cx2").nodes) == set(ranking.subnetwork(4).nodes)
    assert "visualProperties" in Path("out/subnetwork.cx2").read_text()
    record = json.loads(Path("out/run.json").read_text())
    assert record["parameters"]["restart"] == 0.7
    assert ("seeds" in record["inputs"]) == (seeds == "seeds.txt")


def test_options_reach_the_walk(network):
    options = "--restart 0.3 --aggregate mean --transition block --layer-switch 0.2"
    run(f"{LAYERS} --seeds G01=3,G05=1 --directed ppi {options} --layer-restart ppi=1,pathway=4")
    one_way = mw.Layer.from_edges(mw.read_edges("ppi.tsv"), directed=True)
    ranking = mw.rwr(
        mw.Multiplex({"ppi": one_way, "pathway": network["pathway"]}),
        {"G01": 3, "G05": 1},
        restart=0.3,
        aggregate="mean",
        transition="block",
        layer_switch=0.2,
        layer_restart={"ppi": 1, "pathway": 4},
    )
    assert_ranks_as(ranking)


def test_many_sets_with_cross_validation(network):
    assert "Held out 5" in run(f"{LAYERS} --sets sets.gmt --top 3 --cross-validate").output
    sets = mw.read_gene_sets("sets.gmt")
    assert list(written("ranking.tsv")["node"]) == list(mw.rwr_many(network, sets, top=3)["node"])
    assert_allclose(
        written("cross_validation.tsv")["rank"], mw.cross_validate(network, sets).ranks["rank"]
    )
    assert Path("out/cross_validation.png").read_bytes().startswith(b"\x89PNG")


def test_permutations(network):
    run(f"{LAYERS} --seeds seeds.txt --permutations 99")
    expected = mw.permutation_test(network, ["G01", "G05", "G09"], n_permutations=99)
    assert_allclose(written("ranking.tsv")[["pvalue", "fdr"]], expected[["pvalue", "fdr"]])


@pytest.mark.parametrize("argument", ["--config run.yml", "run.yml --folds 2 --permutations 9"])
def test_a_multixrank_configuration(argument):
    Path("diseases.tsv").write_text("flu\tcold\n")
    Path("links.tsv").write_text("G01\tflu\nG07\tcold\n")
    Path("seeds.txt").write_text("G01\nG05\nflu\n")
    Path("run.yml").write_text(
        "seed: seeds.txt\n"
        "multiplex: {gene: {layers: [ppi.tsv, pathway.tsv]}, disease: {layers: [diseases.tsv]}}\n"
        "bipartite: {links.tsv: {source: gene, target: disease}}\n"
    )
    assert run(f"{argument} --restart 0.5").exit_code == 0
    assert_ranks_as(mw.read_multixrank("run.yml").run(restart=0.5))


def test_the_example():
    run("--example")
    study = mw.datasets.simulated_genes()
    assert_ranks_as(mw.rwr(study.genes, study.gene_sets["D01"]))


def test_an_unknown_seed_is_one_line_and_spares_earlier_results():
    assert "skipped 1 unknown seed" in run(f"{LAYERS} --seeds G01,g05 --skip-unknown").stderr
    before = Path("out/ranking.tsv").read_bytes()
    result = run(f"{LAYERS} --seeds G02,g05")
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 1
    assert "Did you mean 'G05'" in result.stderr
    assert Path("out/ranking.tsv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (LAYERS, "--seeds"),
        ("--seeds G01", "NAME=FILE"),
        (f"{LAYERS} --seeds G01 --sets sets.gmt", "neither"),
        (f"{LAYERS} --seeds G01 --directed pip", "'pip'"),
        (f"{LAYERS} --seeds G01 --restart 2", "restart must be"),
        (f"{LAYERS} --seeds G01 --layer-restart 1,2", "NAME=WEIGHT"),
        ("missing.tsv --seeds G01", "missing.tsv"),
    ],
)
def test_bad_arguments(arguments, message):
    result = run(arguments)
    assert result.exit_code != 0
    assert message in result.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("flags", [[], ["--quiet"]])
def test_quiet_hides_the_progress_bars(flags):
    on_a_terminal = (
        "import sys; from multiplexwalk.cli.main import main; "
        "from multiplexwalk.runtime import progress; "
        "sys.stderr.isatty = lambda: True; progress._DELAY = 0; main()"
    )
    line = [sys.executable, "-c", on_a_terminal, "rank", "ppi.tsv", "--sets", "sets.gmt", *flags]
    done = subprocess.run([*line, "-o", "out"], capture_output=True, text=True, check=True)
    assert ("Seed sets" in done.stderr) == (not flags)


def report():
    return Path("out/report.html").read_text("utf-8")


def test_an_exome_case_on_the_human_network(human_files):
    Path("exome.csv").write_text(
        "variant,gene\n1,SHOC2\n2,TTN\n3,TTN\n4,AARS\n5,RAF1\n6,<b>x</b>\n"
    )
    case = "--seeds PTPN11,KRAS2,RAF1 --candidates exome.csv --permutations 200"
    result = run(f"--human --data {human_files} {case}")
    assert result.exit_code == 0, result.output
    table = written("ranking.tsv")
    assert (table["node"][0], set(table["node"])) == ("SHOC2", {"SHOC2", "TTN", "AARS1"})
    assert table["fdr"].notna().all()
    for text in (
        "Look first at RAF1",
        "KRAS2 as <strong>KRAS</strong>",
        "not assessed:</strong> &lt;b&gt;x&lt;/b&gt;",
        "SHOC2 leucine rich repeat",
        "degree only",
        "<iframe",
    ):
        assert text in report()
    assert "<b>x</b>" not in report()
    assert json.loads(Path("out/run.json").read_text())["parameters"]["human"] is True


def test_layer_weights_are_set_shown_and_tested(network):
    run(f"{LAYERS} --seeds seeds.txt --layer-weights ppi=3,pathway=1 --leave-out-layers")
    assert_ranks_as(mw.rwr(network, ["G01", "G05", "G09"], layer_weights={"ppi": 3, "pathway": 1}))
    assert list(written("layer_weights.tsv")["weight"]) == [0.75, 0.25]
    assert written("cross_validation_comparison.tsv")["ranking"].iloc[-1] == "without pathway"
    assert "without pathway" in report()


def test_one_seed_gets_a_report_without_validation():
    run(f"{LAYERS} --seeds G01")
    assert "at least two seeds" in report()
    run(f"{LAYERS} --seeds G01 --no-report")
    assert not Path("out/report.html").exists()


def test_a_seed_without_edges_ranks_nothing():
    Path("loop.tsv").write_text("A\tB\nC\tC\n")
    result = run("loop.tsv --seeds C")
    assert result.exit_code == 1
    assert "no path leads from the seeds" in result.output
    assert not Path("out/ranking.tsv").exists()


def test_gene_symbols_bring_layers_together():
    Path("a.tsv").write_text("TP53\tMDM2\nTP53\tATM\n")
    Path("b.tsv").write_text("7157\t472\n472\t672\n")
    assert "--gene-symbols" in run("a.tsv b.tsv --seeds TP53").output
    run("a.tsv b.tsv --seeds TP53 --gene-symbols")
    assert set(written("ranking.tsv")["node"]) == {"MDM2", "ATM", "BRCA1"}


@pytest.mark.parametrize("targets", ["x\tG01\ny\tG30\n", "Gene,Drug\nG01,x\nG30,y\n"])
def test_several_kinds_from_plain_files(network, targets):
    Path("targets.txt").write_text(targets)
    Path("similar.tsv").write_text("flu\tcold\n")
    Path("causes.tsv").write_text("G05\tflu\nG09\tcold\n")
    links = "--link drug:gene=targets.txt --link gene:disease=causes.tsv"
    result = run(
        f"{LAYERS} disease:similar=similar.tsv {links} --seeds G01,disease:flu --kind drug"
    )
    assert result.exit_code == 0, result.output
    kinds = {"gene": network, "disease": mw.Layer.from_edges([("flu", "cold")]), "drug": None}
    pairs = {
        ("drug", "gene"): [("x", "G01"), ("y", "G30")],
        ("gene", "disease"): [("G05", "flu"), ("G09", "cold")],
    }
    expected = mw.rwr(mw.Heterogeneous(kinds, pairs), ["G01", "flu"]).top(kind="drug")
    assert list(written("ranking.tsv")["node"]) == ["x", "y"]
    assert_allclose(written("ranking.tsv")["score"], expected["score"])
    assert "Seeds were hidden in turn" in report()


def test_the_reports_own_validation_hides_links_without_a_warning():
    Path("causes.tsv").write_text("G05\tflu\nG09\tflu\n")
    result = run(f"{LAYERS} --link gene:disease=causes.tsv --seeds G05,G09")
    assert "stands for the set" not in result.output
    assert "or all its links" in report()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--link ppi.tsv", "KIND:KIND=FILE"),
        ("--link drug:protein=ppi.tsv", "no --link joins the kind 'gene'"),
        ("--kind drug", "kind must be one of"),
        ("--data .", "--data needs --human"),
        ("--candidate-column gene", "needs --candidates"),
    ],
)
def test_options_of_a_case_that_cannot_apply(arguments, message):
    result = run(f"{LAYERS} --seeds G01 {arguments}")
    assert result.exit_code != 0
    assert message in result.output
