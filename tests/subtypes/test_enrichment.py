from io import StringIO

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import multiplexwalk as mw
from multiplexwalk.subtypes.contrasts import best_markers

GENES = [f"G{i}" for i in range(100)]
SETS = {
    "first": [*GENES[:10], "UNMEASURED", "G0"],
    "spread": GENES[::7],
    "last": GENES[-10:],
    "small": GENES[:2],
}


def test_matches_fishers_test_on_the_measured_genes():
    markers = GENES[2:14]
    table = mw.enrich(markers, SETS, background=GENES).set_index("gene_set")
    pvalues = []
    for name in ("first", "spread", "last"):
        counts = pd.crosstab(np.isin(GENES, markers), np.isin(GENES, SETS[name]))
        pvalues.append(stats.fisher_exact(counts, alternative="greater").pvalue)
    np.testing.assert_allclose(table["pvalue"], pvalues[:2])
    np.testing.assert_allclose(table["fdr"], stats.false_discovery_control(pvalues)[:2])
    assert table.loc["first", ["set_size", "overlap", "fold"]].tolist() == [10, 8, 0.8 * 100 / 12]
    assert table.loc["spread", "genes"] == "G7"


def test_case_repeats_and_tcga_suffixes_do_not_matter():
    written = [f"{gene.lower()}|{i}" for i, gene in enumerate(GENES)]
    table = mw.enrich(written[:6] * 2, SETS, background=written + written[:9])
    plain = mw.enrich(GENES[:6], SETS, background=GENES)
    np.testing.assert_array_equal(table["pvalue"], plain["pvalue"])


def test_ranked_features_are_split_by_layer_subtype_and_direction():
    rna = pd.DataFrame({"layer": "rna", "feature": GENES, "highest_in": [2] * 10 + [1] * 90})
    other = pd.DataFrame({"layer": "cpg", "feature": ["cg1", "cg2"], "highest_in": 1})
    ranking = pd.concat([other, rna]).assign(lowest_in=3, mean_3=-1.0)
    ranking["mean_1"] = np.where(ranking["highest_in"] == 1, 1.0, 0.0)
    ranking["mean_2"] = 1 - ranking["mean_1"]
    table = mw.enrich(ranking, SETS)
    assert table.iloc[0, :4].tolist() == ["rna", 2, "up", "first"]
    assert table["pvalue"][0] == pytest.approx(stats.hypergeom.pmf(10, 100, 10, 10), abs=0)
    assert set(table.query("direction == 'down'")["markers"]) == {25}


def test_markers_outside_the_background_are_reported():
    with pytest.warns(mw.DataWarning, match="1 marker not in the background: 'X'"):
        assert mw.enrich(["G1", "X"], SETS, background=GENES)["markers"].tolist() == [1]


def test_sets_with_other_ids_are_refused():
    with pytest.raises(mw.InputError, match=r"the sets name '7157', .* the data name 'G0'"):
        mw.enrich(["G1"], {"entrez": ["7157", "672", "675"]}, background=GENES)
    with pytest.raises(mw.InputError, match="as background"):
        mw.enrich(["G1"], SETS)


@pytest.fixture(scope="module")
def planted():
    """Two large subtypes with 300 strong markers, and a small one with a weaker pathway."""
    rng = np.random.default_rng(0)
    labels = pd.Series(np.repeat([1, 2, 3], [70, 60, 12]))
    genes = [f"G{i}" for i in range(1000)]
    values = rng.normal(size=(len(labels), len(genes)))
    values[labels == 1, 100:250] += 3
    values[labels == 2, 250:400] += 3
    values[labels == 3, :25] += 1.5
    sets = {f"random {i}": rng.choice(genes, 25, replace=False).tolist() for i in range(30)}
    return pd.DataFrame(values, columns=genes), labels, sets | {"pathway": genes[:25]}


def test_a_pathway_of_the_smallest_subtype_gives_its_markers(planted):
    table, labels, sets = planted
    chosen = best_markers(mw.differential(table, labels), 30)
    assert chosen["subtype"].value_counts().to_dict() == {1: 10, 2: 10, 3: 10}
    high = chosen.query("subtype == 3 and not is_low")["feature"]
    assert high.isin(sets["pathway"]).tolist() == [True] * 5


@pytest.mark.parametrize("method", ["markers", "ranks"])
def test_a_pathway_of_the_smallest_subtype_is_enriched(planted, method):
    table, labels, sets = planted
    found = mw.enrich(mw.differential(table, labels), sets, method=method)
    own = found.query("subtype == 3 and fdr < 0.01")
    assert own[["gene_set", "direction"]].to_numpy().tolist() == [["pathway", "up"]]
    assert own["fdr"].item() < 1e-8
    assert set(own["genes"].item().split(", ")) <= set(sets["pathway"])


def test_a_ranking_finds_the_pathway_and_the_same_after_being_saved(planted):
    table, labels, sets = planted
    ranking = mw.rank_features(table.iloc[::2, :200].assign(flat=1.0), labels[::2])
    found = mw.enrich(ranking, sets)
    assert found.query("subtype == 3").iloc[0][["direction", "gene_set"]].tolist() == [
        "up",
        "pathway",
    ]
    saved = pd.read_csv(StringIO(ranking.to_csv(index=False)))
    pd.testing.assert_frame_equal(mw.enrich(saved, sets), found)


@pytest.mark.parametrize("method", ["markers", "ranks"])
def test_order_and_subtype_names_change_no_enrichment(planted, method):
    table, labels, sets = planted
    names, keys = {1: "z", 2: "m", 3: "a"}, ["subtype", "direction", "gene_set"]
    first = mw.enrich(mw.differential(table, labels), sets, method=method)
    turned = mw.differential(table.iloc[::-1, ::-1], labels.map(names))
    second = mw.enrich(turned, dict(reversed(sets.items())), method=method)
    first["subtype"] = first["subtype"].map(names)
    pd.testing.assert_frame_equal(*(own.set_index(keys).sort_index() for own in (first, second)))


def test_ranks_without_correlation_are_the_rank_sum_test(monkeypatch):
    scores = pd.Series(np.random.default_rng(0).normal(size=100), GENES)
    scores = (scores + np.linspace(1, -1, 100)).round(1)
    cautious = mw.enrich(scores, SETS, method="ranks").set_index("gene_set")
    monkeypatch.setattr("multiplexwalk.subtypes.enrichment._CORRELATION", 0)
    table = mw.enrich(scores, SETS, method="ranks").set_index("gene_set")
    for name in ("first", "spread", "last"):
        inside = scores.index.isin(SETS[name])
        test = stats.mannwhitneyu(scores[inside], scores[~inside], method="asymptotic")
        assert table.loc[name, "pvalue"] == pytest.approx(test.pvalue)
        assert table.loc[name, "auc"] == pytest.approx(
            test.statistic / inside.sum() / (~inside).sum()
        )
        assert cautious.loc[name, "pvalue"] > test.pvalue
    assert table.loc[["first", "last"], "direction"].tolist() == ["up", "down"]
