"""The evidence for subtypes, survival, and the whole study."""

import compileall
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import multiplexwalk as mw
from tests.benchmarks import cox_peer
from tests.benchmarks.harness import Contest, Peer, benchmark, interpreter
from tests.benchmarks.timing import Command

N_SHUFFLES, PEER_SHUFFLES = 20_000, 200


def patients(n):
    """Follow-up in whole days, for four groups of unlike size and hazard."""
    rng = np.random.default_rng(0)
    group = rng.choice([1, 2, 3, 4], n, p=[0.7, 0.2, 0.06, 0.04])
    time = np.ceil(rng.exponential(300 * (1 + 0.3 * group)))
    event, age = (rng.random(n) < 0.6).astype(int), rng.normal(60, 10, n)
    return pd.DataFrame({"time": time, "event": event, "group": group, "age": age})


def planted(n_samples):
    return mw.datasets.planted_groups(n_samples, (500, 500, 200), 4, separation=8)


def subtype(*arguments, python=sys.executable):
    # -P keeps the checkout, which is the working directory, from hiding an installed release.
    return Command("-P", "-m", "multiplexwalk", "subtype", *arguments, python=python)


def study_of(cohort, folder, *, features_in_rows=False):
    """Write a cohort's files, with follow-up and clinical data. Return the command's arguments."""
    people = patients(len(cohort.labels)).set_axis(cohort.labels.index)
    described = {"survival": people[["time", "event"]], "clinical": people[["age", "group"]]}
    for name, table in {**cohort.tables, **described}.items():
        is_turned = features_in_rows and name in cohort.tables
        mw.write_table((table.T if is_turned else table).round(4), folder / f"{name}.tsv")
    arguments = [folder / f"{name}.tsv" for name in cohort.tables]
    return [*arguments, *(f"--{name}={folder / name}.tsv" for name in described)]


@benchmark("study", "`multiplexwalk subtype --example`, 92 patients to a report")
def example(folder):
    # pip has compiled the release's source, as it does every user's.
    compileall.compile_dir(Path(mw.__file__).parent, quiet=1)
    released = subtype("--example", "-o", folder / "theirs", python=interpreter("RELEASED_PYTHON"))

    def check(*_):
        ours, theirs = (
            {path.relative_to(folder / who) for path in (folder / who).rglob("*.*")}
            for who in ("ours", "theirs")
        )
        assert theirs < ours
        return f"{len(ours)} files, among them all {len(theirs)} of the release"

    return Contest(
        subtype("--example", "-o", folder / "ours"), [Peer("Release 0.1.0", released)], check
    )


@benchmark("study", "`multiplexwalk subtype`, from files to a report, 1,000 samples")
def whole_study(folder):
    return Contest(subtype(*study_of(planted(1000), folder), "-o", folder / "out"))


@benchmark("study", "`multiplexwalk subtype`, 450,000 features of 100 samples")
def wide_study(folder):
    cohort = mw.datasets.planted_groups(100, (450_000,), 4, separation=100)
    arguments = study_of(cohort, folder, features_in_rows=True)
    files = [str(folder / f"{name}.tsv") for name in (*cohort.tables, "survival", "clinical")]
    reading = Command("-c", f"import multiplexwalk as mw; mw.read_cohort(*{files!r})")
    return Contest(
        subtype(*arguments, "-o", folder / "out"),
        [Peer("Our `read_cohort`, as a command", reading)],
        lambda *_: "The peer only reads the files",
    )


def layered_study(n_layers, folder):
    cohort = mw.datasets.planted_groups(100, (200,) * n_layers, 4, separation=8)
    return Contest(subtype(*study_of(cohort, folder), "-o", folder / "out"))


for n_layers in (5, 12, 46):
    name = f"`multiplexwalk subtype`, {n_layers} layers of 100 samples and 200 features"
    benchmark("study", name)(partial(layered_study, n_layers))


@benchmark("study", "`stability`, 1,000 samples")
def stability(folder):
    cohort = planted(1000)
    return Contest(partial(mw.stability, dict(cohort.tables), cohort.labels))


@benchmark("study", "`rank_features`, 1,000 samples")
def rank_features(folder):
    cohort = planted(1000)
    return Contest(partial(mw.rank_features, dict(cohort.tables), cohort.labels))


@benchmark("study", f"`logrank`, {N_SHUFFLES:,} permutations of 5,000 patients")
def permutations(folder):
    from statsmodels.duration.survfunc import survdiff

    time, event, group = patients(5000)[["time", "event", "group"]].to_numpy(int).T
    options = {"method": "permutation", "max_permutations": N_SHUFFLES}

    def peer():
        rng = np.random.default_rng(0)
        shuffles = (rng.permutation(group) for _ in range(PEER_SHUFFLES - 1))
        return [survdiff(time, event, groups)[0] for groups in (group, *shuffles)]

    def check(ours, statistics):
        assert ours.n_permutations == N_SHUFFLES, "our test stopped early"
        np.testing.assert_allclose(ours.statistic, statistics[0])
        return "Same statistic"

    return Contest(
        lambda: mw.survival.logrank(time, event, group, **options),
        [Peer("statsmodels in a loop", peer, N_SHUFFLES / PEER_SHUFFLES)],
        check,
    )


@benchmark("study", "`hazard_ratios`, 10,000 patients")
def hazard_ratios(folder):
    python, table = interpreter("LIFELINES_PYTHON"), patients(10_000)
    coded = pd.get_dummies(table, columns=["group"], drop_first=True, dtype=int)

    def check(ours, theirs):
        np.testing.assert_allclose(np.sort(ours.table["coefficient"]), sorted(theirs), atol=1e-4)
        return "Same coefficients"

    return Contest(
        lambda: mw.survival.hazard_ratios(table.time, table.event, table.group, table[["age"]]),
        [Peer("lifelines", partial(cox_peer.coefficients, coded.to_dict("list")), python=python)],
        check,
    )
