"""Tables of log-rank tests, each with the correction for making several."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import preview, quoted
from multiplexwalk.errors import InputError, about
from multiplexwalk.numerics.pvalues import false_discovery_rates
from multiplexwalk.omics.labels import Column, Labels, in_order, matched
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.survival.curves import estimate
from multiplexwalk.survival.follow_up import FollowUp, Strata, as_series, follow_up
from multiplexwalk.survival.rank_test import LogRankOptions, compare

_TEST_COLUMNS = ["patients", "events", "statistic", "method", "permutations", "pvalue"]
_MAX_ARMS = 8


def correct_pvalues(pvalues: Column) -> pd.Series:
    """Correct p-values for having tried several k or methods, by Holm's rule.

    The smallest corrected value may be reported as if it were the only test, however the tests
    depend on each other.

    Parameters
    ----------
    pvalues
        One for each test. Gaps stay gaps, and do not count as tests.

    Returns
    -------
    pandas.Series
        The corrected values, in the same order and with the same index.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.survival.correct_pvalues([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    series = pd.Series(pvalues, dtype=float)
    values = series.to_numpy()
    outside = values[(values < 0) | (values > 1)]
    if len(outside):
        raise InputError(f"p-values must lie in [0, 1]; found {preview(outside)}.")
    order = np.argsort(values)[: series.count()]
    corrected = np.full(len(values), np.nan)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1))
    return pd.Series(np.minimum(corrected, 1), series.index, name="corrected_pvalue")


def logrank_table(
    time: Column,
    event: Column,
    groupings: Mapping[Hashable, Labels] | pd.DataFrame,
    *,
    strata: Strata = None,
    method: str = "auto",
    max_permutations: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Test each of several groupings of one cohort, such as one for each k or method.

    Parameters
    ----------
    time, event
        As in `logrank`.
    groupings
        Groupings by name, or a DataFrame with a column for each, such as `Vote.labels`.
    strata, method, max_permutations, seed, n_jobs
        As in `logrank`.

    Returns
    -------
    pandas.DataFrame
        A row for each grouping, with the columns `patients`, `events`, `statistic`, `method`,
        `permutations`, `pvalue` and `corrected_pvalue` (from `correct_pvalues`). A grouping with
        one group has no p-value.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> time, event = [2, 3, 5, 8, 9, 12], [1, 1, 1, 1, 0, 1]
    >>> groupings = {"halves": list("aaabbb"), "mixed": list("ababab")}
    >>> table = mw.survival.logrank_table(time, event, groupings, method="chi2")
    >>> table.loc["halves", ["pvalue", "corrected_pvalue"]].astype(float).round(3).tolist()
    [0.025, 0.049]
    """
    options, rows = LogRankOptions(method, max_permutations, seed, n_jobs), {}
    named = list(groupings.items())
    for name, groups in with_progress(named, "Log-rank tests"):
        with about(f"grouping {quoted(name)}"):
            rows[name] = _test(follow_up(time, event, groups, strata), options)
    table = pd.DataFrame(list(rows.values()), list(rows), _TEST_COLUMNS)
    return table.assign(corrected_pvalue=correct_pvalues(table["pvalue"]))


def pairwise_logrank(
    time: Column,
    event: Column,
    groups: Labels,
    *,
    strata: Strata = None,
    method: str = "auto",
    max_permutations: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Test each pair of groups for a difference in survival.

    Parameters
    ----------
    time, event, groups, strata, method, max_permutations, seed, n_jobs
        As in `logrank`.

    Returns
    -------
    pandas.DataFrame
        A row for each pair, with the columns `first`, `second`, `patients`, `events`, `statistic`,
        `method`, `permutations`, `pvalue` and `fdr`, the false discovery rate over the pairs. A
        pair without events has no p-value.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> time, groups = [1, 2, 3, 4, 6, 8, 5, 7, 9], list("aaabbbccc")
    >>> pairs = mw.survival.pairwise_logrank(time, [1] * 9, groups, method="chi2")
    >>> pairs[["first", "second", "pvalue", "fdr"]].round(2)
      first second  pvalue   fdr
    0     a      b    0.02  0.04
    1     a      c    0.02  0.04
    2     b      c    0.49  0.49
    """
    options = LogRankOptions(method, max_permutations, seed, n_jobs)
    patients = follow_up(time, event, groups, strata)
    pairs = list(combinations(range(len(patients.groups)), 2))
    rows = [
        {"first": patients.groups[first], "second": patients.groups[second]}
        | _test(patients.where((patients.codes == first) | (patients.codes == second)), options)
        for first, second in with_progress(pairs, "Log-rank tests")
    ]
    table = pd.DataFrame(rows, columns=["first", "second", *_TEST_COLUMNS])
    return table.assign(fdr=false_discovery_rates(table["pvalue"]))


def treatment_effects(
    time: Column,
    event: Column,
    groups: Labels,
    treatment: Column,
    *,
    strata: Strata = None,
    method: str = "auto",
    max_permutations: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Compare survival between the arms of a treatment, within each group.

    Parameters
    ----------
    time, event, groups
        As in `logrank`.
    treatment
        Each patient's arm, such as yes or no; there may be 2 to 8 arms. Patients of unknown
        treatment are left out.
    strata, method, max_permutations, seed, n_jobs
        As in `logrank`.

    Returns
    -------
    pandas.DataFrame
        A row for each group. `patients_<arm>` and `median_<arm>` are each arm's size and median
        survival, and `unknown` counts the patients left out. The log-rank test between the arms is
        in `patients`, `events`, `statistic`, `method`, `permutations` and `pvalue`, and `fdr` is
        its false discovery rate over the groups.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> time, groups = [2, 4, 10, 12, 5, 7, 4, 8], list("aaaabbbb")
    >>> treated = ["no", "no", "yes", "yes"] * 2
    >>> effects = mw.survival.treatment_effects(time, [1] * 8, groups, treated)
    >>> effects[["median_no", "median_yes"]].to_dict("index")
    {'a': {'median_no': 3.0, 'median_yes': 11.0}, 'b': {'median_no': 6.0, 'median_yes': 6.0}}
    """
    options = LogRankOptions(method, max_permutations, seed, n_jobs)
    patients = follow_up(time, event, groups, strata)
    arm_codes, arms = treatment_arms(as_series(time=time, treatment=treatment)[1], patients.samples)
    by_arm = replace(patients, codes=arm_codes, groups=arms)
    rows = []
    for code in with_progress(range(len(patients.groups)), "Arms"):
        members = patients.codes == code
        treated = by_arm.where(members & (arm_codes >= 0))
        unknown = {"unknown": int(members.sum()) - len(treated.time)}
        rows.append(_arm_summary(treated, arms) | unknown | _test(treated, options))
    table = pd.DataFrame(rows, patients.groups.rename("group"))
    return table.assign(fdr=false_discovery_rates(table["pvalue"]))


def treatment_arms(treatment: pd.Series, samples: pd.Index) -> tuple[np.ndarray, pd.Index]:
    codes, arms = in_order(matched(treatment, samples, "treatment column"))
    if not 2 <= len(arms) <= _MAX_ARMS:
        raise InputError(
            f"the treatment must have 2 to {_MAX_ARMS} arms, such as yes and no, among the "
            f"patients with follow-up; found {preview(arms) or 'none'}. Untreated patients need "
            "a value too: an empty cell means unknown."
        )
    return codes, arms


def _arm_summary(patients: FollowUp, arms: pd.Index) -> dict[str, Any]:
    sizes = dict(zip(patients.groups, patients.count(), strict=True))
    medians = estimate(patients).medians["median"].to_dict() if sizes else {}
    return {f"patients_{arm}": sizes.get(arm, 0) for arm in arms} | {
        f"median_{arm}": medians.get(arm, np.nan) for arm in arms
    }


def _test(patients: FollowUp, options: LogRankOptions) -> dict[str, Any]:
    outcome: tuple[float, str, int, float] = (np.nan, "none", 0, np.nan)
    if len(patients.groups) > 1 and patients.event.any():
        result = compare(patients, options)
        outcome = (result.statistic, result.method, result.n_permutations, result.pvalue)
    row = (len(patients.time), int(patients.event.sum()), *outcome)
    return dict(zip(_TEST_COLUMNS, row, strict=True))
