import numpy as np
import pandas as pd
import pytest
from scipy import stats

import multiplexwalk as mw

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
    ranking = pd.concat([other, rna]).assign(lowest_in=3)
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
