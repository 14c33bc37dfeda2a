"""Score every fusion method on real cohorts: python -m tests.benchmarks.subtype_quality

Each cohort is cut to its complete cases, then to five 80% subsamples. The second table also hides
each layer of each sample with a chance of 0.3. The third adds layers that carry no signal.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import multiplexwalk as mw
from tests.benchmarks.harness import DATA

# The number of published subtypes, if any, and whether survival is scored.
COHORTS = {
    "acc_mini": (3, True),
    "brca_mixomics": (3, False),
    "brca_rjive": (4, False),
    "coad_rappoport": (3, True),
    "gbm_rappoport": (None, True),
    "gbm_wang": (None, True),
    "intersim": (15, False),
    "kirc_precise": (4, True),
    "uvm": (None, True),
}


def read(cohort, name):
    return pd.read_csv(DATA / "cohorts" / cohort / name, sep="\t", index_col=0)


def draws(cohort, hidden):
    files = sorted(path.name for path in (DATA / "cohorts" / cohort).glob("*.tsv.gz"))
    if cohort == "acc_mini":  # its protein layer would halve the complete cases
        files = [name for name in files if not name.startswith(("protein", "mutation"))]
    tables = {name: read(cohort, name) for name in files}
    complete = pd.concat(tables, axis=1, join="inner").index.sort_values()
    for seed in range(5):
        rng = np.random.default_rng(seed)
        drawn = complete[np.sort(rng.permutation(len(complete))[: round(0.8 * len(complete))])]
        has = rng.random((len(tables), len(drawn))) >= hidden
        has[rng.integers(len(tables), size=len(drawn)), np.arange(len(drawn))] = True
        yield {n: t.loc[drawn[row]] for (n, t), row in zip(tables.items(), has, strict=True)}, rng


def with_noise(tables, rng):
    samples = next(iter(tables.values())).index
    noise = rng.normal(size=(3, len(samples), 300))
    return tables | {f"noise{i}": pd.DataFrame(values, samples) for i, values in enumerate(noise)}


def with_shuffled(tables, rng):
    copies = list(tables.values())[:2]
    return tables | {f"copy{i}": t.set_axis(rng.permutation(t.index)) for i, t in enumerate(copies)}


def score(method, hidden=0.0, spoil=lambda tables, rng: tables):
    rows = []
    for cohort, (n_subtypes, has_survival) in COHORTS.items():
        for tables, rng in draws(cohort, hidden):
            fused, row = mw.fusion.run(spoil(tables, rng), method).fused, {"cohort": cohort}
            if n_subtypes:
                known = read(cohort, "labels.tsv")["label"].reindex(fused.nodes).dropna()
                for figure, k in (("NMI", n_subtypes), ("NMI, k chosen", None)):
                    found = mw.cluster(fused, k).labels[known.index]
                    row[figure] = normalized_mutual_info_score(known, found)
            if has_survival:
                time, event = (read(cohort, "survival.tsv")[name] for name in ("time", "event"))
                groupings = (mw.cluster(fused, k).labels for k in range(2, 6))
                tests = (mw.survival.logrank(time, event, g, method="chi2") for g in groupings)
                row["survival"] = np.mean([-np.log10(test.pvalue) for test in tests])
            rows.append(row)
    return pd.DataFrame(rows).groupby("cohort").mean()


def show(title, scores):
    table = pd.concat(scores, axis=1)
    table.loc["mean"] = table.mean()
    for figure in table.columns.unique(1):
        part = table.xs(figure, axis=1, level=1).dropna().T
        print(f"\n{title}: {figure}\n{part.round(3).to_string()}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    show("Complete", {method: score(method) for method in mw.fusion.METHODS})
    show("Partial", {method: score(method, 0.3) for method in ("walk", "rwrf", "rwrnf", "nemo")})
    spoilers = {"noise": with_noise, "shuffled": with_shuffled}
    show(
        "Spoiled",
        {f"{m}, {n}": score(m, spoil=s) for m in ("walk", "snf") for n, s in spoilers.items()},
    )
