"""Survival, clinical association, enrichment, figures, and the whole study."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd

import multiplexwalk as mw
from tests.benchmarks.harness import Contest, benchmark, command

PATIENTS = {f"{n:,} patients": n for n in (100, 500, 5000)}
SAMPLES = {f"{n:,} samples": n for n in (100, 400, 4000)}

# What a script does today for the subtypes alone, with no evidence and no report.


def patients(n, shares=(0.25, 0.25, 0.25, 0.25)):
    rng = np.random.default_rng(0)
    group = rng.permutation(np.repeat([1, 2, 3, 4], np.rint(n * np.array(shares)).astype(int)))
    time = np.ceil(rng.exponential(300 * (1 + 0.2 * group)))
    event, age = (rng.random(n) < 0.6).astype(int), rng.normal(60, 10, n)
    table = pd.DataFrame({"time": time, "event": event, "group": group, "age": age})
    return table, (table["time"], table["event"], table["group"])


def cohort_of(n):
    cohort = mw.datasets.planted_groups(n, (500, 500, 200), 4, separation=8)
    table = patients(n)[0].set_axis(cohort.labels.index)
    return replace(cohort, survival=table[["time", "event"]], clinical=table[["age", "group"]])


@benchmark("logrank, chi-squared", peer="statsmodels", sizes=PATIENTS)
def logrank(n, _):
    from statsmodels.duration.survfunc import survdiff

    columns = patients(n)[1]
    return Contest(lambda: mw.survival.logrank(*columns, method="chi2"), lambda: survdiff(*columns))


@benchmark("logrank, permutations", peer="statsmodels in a loop", sizes=PATIENTS)
def permutations(n, _):
    from statsmodels.duration.survfunc import survdiff

    columns, rng = patients(n, (0.7, 0.2, 0.06, 0.04))[1], np.random.default_rng(0)
    time, event, group = (column.to_numpy() for column in columns)

    def ours():
        return mw.survival.logrank(*columns, method="permutation", max_permutations=10_000)

    def peer():
        return [survdiff(time, event, rng.permutation(group)) for _ in range(50)]

    return Contest(ours, peer, ours().n_permutations / 50)


@benchmark("pairwise_logrank", peer="lifelines", sizes=PATIENTS)
def pairwise(n, _):
    from lifelines.statistics import pairwise_logrank_test

    time, event, group = patients(n)[1]
    return Contest(
        lambda: mw.survival.pairwise_logrank(time, event, group, method="chi2"),
        lambda: pairwise_logrank_test(time, group, event),
    )


@benchmark("kaplan_meier", peer="statsmodels", sizes=PATIENTS)
def kaplan_meier(n, _):
    from statsmodels.duration.survfunc import SurvfuncRight

    table, columns = patients(n)

    def peer():
        fits = [SurvfuncRight(rows["time"], rows["event"]) for _, rows in table.groupby("group")]
        return [(fit.summary(), fit.quantile(0.5), fit.quantile_ci(0.5)) for fit in fits]

    return Contest(lambda: mw.survival.kaplan_meier(*columns), peer)


@benchmark("hazard_ratios", peer="lifelines", sizes=PATIENTS)
def hazard_ratios(n, _):
    from lifelines import CoxPHFitter

    table, columns = patients(n)
    coded = pd.get_dummies(table, columns=["group"], drop_first=True)
    return Contest(
        lambda: mw.survival.hazard_ratios(*columns, table[["age"]]),
        lambda: CoxPHFitter().fit(coded, "time", "event").summary,
    )


@benchmark("associate, 40 columns", peer="scipy and pandas", sizes=PATIENTS)
def associate(n, _):
    from scipy import stats

    rng, group = np.random.default_rng(0), patients(n)[0]["group"]
    numbers = pd.DataFrame(rng.normal(size=(n, 20))).add_prefix("number")
    words = pd.DataFrame(rng.choice(list("abc"), (n, 20))).add_prefix("word")
    clinical = numbers.join(words)

    def peer():
        tests = [stats.kruskal(*(part for _, part in c.groupby(group))) for _, c in numbers.items()]
        tests += [stats.chi2_contingency(pd.crosstab(group, c)) for _, c in words.items()]
        return stats.false_discovery_control([test.pvalue for test in tests])

    return Contest(lambda: mw.associate(clinical, group), peer)


@benchmark("enrich", peer="gseapy", sizes={f"{n:,} sets": n for n in (50, 1000, 10_000)})
def enrich(n, _):
    import gseapy

    rng, genes = np.random.default_rng(0), np.array([f"G{i}" for i in range(20_000)], object)
    sets = {f"set {i}": rng.choice(genes, rng.integers(15, 300)).tolist() for i in range(n)}
    markers, background = genes[:200].tolist(), genes.tolist()
    return Contest(
        lambda: mw.enrich(markers, sets, background=background),
        lambda: gseapy.enrich(markers, sets, background=background, no_plot=True),
    )


def saved(draw):
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    draw(figure.subplots())
    figure.savefig(io.BytesIO(), format="png")


@benchmark("plot.kaplan_meier", peer="lifelines", sizes=PATIENTS)
def plot_kaplan_meier(n, _):
    from lifelines import KaplanMeierFitter
    from lifelines.plotting import add_at_risk_counts

    table, columns = patients(n)

    def peer(ax):
        fits = [KaplanMeierFitter().fit(r["time"], r["event"]) for _, r in table.groupby("group")]
        for fit in fits:
            fit.plot_survival_function(ax=ax, show_censors=True, ci_show=False)
        add_at_risk_counts(*fits, ax=ax, fig=ax.figure, rows_to_show=["At risk"])

    return Contest(
        lambda: saved(lambda ax: mw.plot.kaplan_meier(*columns, test=False, ax=ax)),
        lambda: saved(peer),
    )


@benchmark("plot.similarity", peer="matplotlib on the dense matrix", sizes=SAMPLES)
def plot_similarity(n, _):
    cohort = mw.datasets.planted_groups(n, (30,))
    layer, order = (
        mw.Layer.from_features(cohort.tables["layer1"]),
        cohort.labels.sort_values().index,
    )
    return Contest(
        lambda: saved(lambda ax: mw.plot.similarity(layer, cohort.labels, ax=ax)),
        lambda: saved(lambda ax: ax.figure.colorbar(ax.imshow(layer.to_frame().loc[order, order]))),
    )


def subtype_contest(n, folder, *options):
    cohort = cohort_of(n)
    files = {name: folder / f"{name}.tsv" for name in [*cohort.tables, "survival", "clinical"]}
    for name, table in (
        cohort.tables | {"survival": cohort.survival, "clinical": cohort.clinical}
    ).items():
        table.round(4).to_csv(files[name], sep="\t")
    omics = [files[name] for name in cohort.tables]
    described = ["--survival", files["survival"], "--clinical", files["clinical"]]
    return Contest(
        command(
            "-m", "multiplexwalk", "subtype", *omics, *described, *options, "-o", folder / "out"
        ),
        command("-m", "tests.benchmarks.snfpy", folder / "labels.csv", *omics),
    )


COMMAND_SIZES = {f"{n:,} samples": n for n in (100, 200, 2000)}


@benchmark("subtype --subtypes-only", peer="a snfpy script", sizes=COMMAND_SIZES)
def subtypes_only(n, folder):
    return subtype_contest(n, folder, "--subtypes-only")


@benchmark("subtype, whole study", peer="a snfpy script, subtypes only", sizes=COMMAND_SIZES)
def whole_study(n, folder):
    return subtype_contest(n, folder)
