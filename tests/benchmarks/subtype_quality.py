"""Score the subtypes of real cohorts: python -m tests.benchmarks.subtype_quality [PART ...]

The parts are "default", "methods", "rules", "renaming" and "cells". Tables go in as they were
found. Each cohort is cut to its complete cases, then to three 80% subsamples.
"""

import sys
import warnings
from contextlib import nullcontext
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import multiplexwalk as mw
from tests.benchmarks.harness import DATA
from tests.conftest import REFERENCE

# By their number of known classes that are not rare. Those with none have only survival.
_BY_CLASSES = {
    0: "gbm_rappoport gbm_wang tcga_paad uvm",
    2: "cll_mofa coread_cms13 liver_toxicity tcga_cesc tcga_esca",
    3: "acc_mini brca_mixomics coad_rappoport ibd_franzosa tcga_thca",
    4: "brain_spectrum brca_rjive gbm_verhaak infants_he kirc_precise tcga_blca tcga_hnsc tcga_ov",
    5: "nutrimouse tcga_sarc",
    6: "laml_iclustervb tcga_luad tcga_thym",
    8: "nci60_multidrug",
    10: "tcga_pancan10",
    15: "intersim",
}
COHORTS = dict(sorted((name, k) for k, names in _BY_CLASSES.items() for name in names.split()))
HELD_OUT = list(COHORTS)[2::3]
CHOSEN_ON = [name for name in COHORTS if name not in HELD_OUT]
FIGURES = ["ari", "ari_auto", "survival"]

# Each rule of the default, and the value that switches it off.
RULES = {
    "Features keep their spread": ("omics.embedding._unit_evidence", lambda *_: 0.0),
    "Amounts are logged": ("omics.assays._amount_evidence", lambda *_: 0.0),
    "Depth is divided out": ("omics.embedding.depth_power", lambda _: 0.0),
    "No feature weighs over 3": ("omics.embedding._HEAVIEST", np.inf),
    "Anchor": ("numerics.neighbors.distances._ANCHOR", 0),
    "Mutual ranks": ("numerics.neighbors.kernels._RANK_DECAY", 0),
    "Layers weigh by agreement": ("fusion.trust._LEAST_SHARE", 1),
    "Clear layers weigh more": ("fusion.trust._clarity", lambda _: 1.0),
    "Edge support": ("fusion.recommended._UNSUPPORTED", 1),
    "Settling": ("numerics.spectra.clustering._SETTLING_STEPS", 0),
}


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0, dtype={"sample": str})


@cache
def load(name, collection="cohorts"):
    folder = DATA / collection / name
    files = sorted(folder.glob("*.tsv.gz"))
    if name == "acc_mini":  # its protein layer would halve the complete cases
        files = [file for file in files if not file.name.startswith(("protein", "mutation"))]
    tables = {file.name.removesuffix(".tsv.gz"): read(file) for file in files}
    complete = pd.concat(tables, axis=1, join="inner").index.sort_values()
    known, survival = (folder / f"{part}.tsv" for part in ("labels", "survival"))
    return (
        {layer: table.loc[complete].astype(float) for layer, table in tables.items()},
        read(known)["label"].dropna().astype(str) if known.exists() else None,
        read(survival).reindex(complete).dropna() if survival.exists() else None,
    )


def draws(tables, hidden):
    """`hidden` is the chance that a sample lacks a layer."""
    complete = next(iter(tables.values())).index
    for seed in range(3):
        rng = np.random.default_rng(seed)
        drawn = complete[np.sort(rng.permutation(len(complete))[: round(0.8 * len(complete))])]
        has = rng.random((len(tables), len(drawn))) >= hidden
        has[rng.integers(len(tables), size=len(drawn)), np.arange(len(drawn))] = True
        yield {n: t.loc[drawn[row]] for (n, t), row in zip(tables.items(), has, strict=True)}, drawn


def survival_strength(survival, labels):
    rows = survival.index.intersection(labels.index)
    if labels[rows].nunique() < 2:
        return 0
    test = mw.survival.logrank(
        *survival.loc[rows, ["time", "event"]].T.values, labels[rows].values, method="chi2"
    )
    return -np.log10(max(test.pvalue, 1e-10))


def score(cohorts=COHORTS, method="walk", hidden=0.0):
    rows = []
    for name in cohorts:
        everything, known, survival = load(name)
        for tables, drawn in draws(everything, hidden):
            fused = mw.fusion.run(
                tables, method, complete_cases=method != "walk" and not hidden
            ).fused
            row = {"cohort": name}
            if COHORTS[name]:
                classes = known.reindex(drawn).dropna()
                for figure, k in (("ari", COHORTS[name]), ("ari_auto", None)):
                    found = mw.cluster(fused, k).labels.reindex(classes.index, fill_value=0)
                    row[figure] = adjusted_rand_score(classes, found)
            if survival is not None and survival["event"].sum() >= 25:
                groupings = (mw.cluster(fused, k).labels for k in range(2, 6))
                row["survival"] = np.mean([survival_strength(survival, g) for g in groupings])
            rows.append(row)
    return pd.DataFrame(rows).groupby("cohort").mean()


def show(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(3).to_string()}", flush=True)


def default():
    peers = pd.read_csv(REFERENCE / "peer_scores.tsv", sep="\t", index_col="cohort")
    for hidden in (0, 0.3):
        scores = {"walk": score(hidden=hidden)}
        scores |= dict(iter(peers[peers["partial"] == bool(hidden)].groupby("method")))
        for part, names in (("all", list(COHORTS)), ("held-out", HELD_OUT)):
            means = {method: own.loc[names, FIGURES].mean() for method, own in scores.items()}
            show(f"The {part} cohorts, with layers hidden at {hidden}", means)
        best = pd.concat(list(scores.values())[1:])[FIGURES].groupby("cohort").max()
        print("Cohorts where it beats every peer:", (scores["walk"] - best > 0).sum().to_dict())


def methods():
    show("Every method", {method: score(method=method).mean() for method in mw.fusion.METHODS})
    partial = {method: score(method=method, hidden=0.3) for method in ("rwrf", "rwrnf", "nemo")}
    show("With layers hidden", {method: own.mean() for method, own in partial.items()})


def rules():
    rows = {}
    for rule, change in {"All": None, **RULES}.items():
        with patch(f"multiplexwalk.{change[0]}", change[1]) if change else nullcontext():
            rows[rule] = pd.concat({h: score(CHOSEN_ON, hidden=h).mean() for h in (0, 0.3)})
    show("The change without each rule", {rule: rows[rule] - rows["All"] for rule in RULES})


def renaming():
    least = {}
    for name in COHORTS:
        tables = load(name)[0]
        samples = next(iter(tables.values())).index
        names = np.random.default_rng(0).permutation(samples)
        before, after = (
            mw.fusion.run({n: t.set_axis(ids) for n, t in tables.items()}).fused
            for ids in (samples, names)
        )
        least[name] = min(
            adjusted_rand_score(
                mw.cluster(before, k).labels[samples], mw.cluster(after, k).labels[names]
            )
            for k in (None, 3, 6)
        )
    print(
        "\nThe least ARI of a cohort with itself, renamed:", pd.Series(least).nsmallest(3).to_dict()
    )


def purity(network, labels, count):
    """The share of each cell's strongest neighbours that have its label."""
    weights = network.toarray()
    np.fill_diagonal(weights, 0)
    nearest = np.argsort(-weights, axis=1, kind="stable")[:, :count]
    return (labels[nearest] == labels[:, None]).mean()


def cells():
    rows = {}
    for folder in sorted((DATA / "cells").iterdir()):
        tables, known, _ = load(folder.name, "cells")
        fused = mw.fusion.run(tables).fused
        labels = known[known.index.isin(fused.nodes)]
        links = fused.aligned(labels.index)
        rows[folder.name] = {count: purity(links, labels.to_numpy(), count) for count in (10, 15)}
    show("Neighbours with a cell's label, by their number", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (default, methods, rules, renaming, cells)}
    for name in sys.argv[1:] or parts:
        parts[name]()
