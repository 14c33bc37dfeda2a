"""The k-sample log-rank test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, gammaln

from multiplexwalk.checks import counted, preview, require_choice, require_count
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.omics.labels import Column, Labels
from multiplexwalk.survival.cox import Cox, likelihood_ratio
from multiplexwalk.survival.follow_up import FollowUp, Strata, follow_up
from multiplexwalk.survival.permutation import NullModel, Urn, count_hits

# By default, shuffles times patients stay below this, so that a large cohort takes seconds.
_SHUFFLING_BUDGET = 100_000_000
# A p-value this far below the least that the shuffles could give is not worth shuffling for.
_OUT_OF_REACH = 100


@dataclass(frozen=True, repr=False, eq=False)
class LogRank(Displayed):
    """A log-rank test, from `logrank`.

    Attributes
    ----------
    statistic
        The log-rank statistic, which grows as the groups' survival differs.
    pvalue
        The p-value to report.
    degrees_of_freedom
        Usually one less than the number of groups.
    method
        Where `pvalue` comes from: "chi2", "permutation" or "likelihood_ratio".
    chi2_pvalue
        The p-value by χ², whichever the method.
    n_permutations
        The number of shuffles behind `pvalue`, or 0 under the other methods.
    n_missing
        The number of patients without follow-up, who were left out.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> time, event = [2, 3, 5, 8, 9, 12], [1, 1, 1, 1, 0, 1]
    >>> test = mw.survival.logrank(time, event, list("aaabbb"), method="chi2")
    >>> test.pvalue_text
    'p = 0.025'
    >>> test.groups.loc["a"].round(2).to_dict()
    {'patients': 3.0, 'observed': 3.0, 'expected': 1.15}
    """

    statistic: float
    pvalue: float
    degrees_of_freedom: int
    method: str
    chi2_pvalue: float
    n_permutations: int
    n_missing: int
    _names: pd.Index
    _counts: dict[str, np.ndarray]

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each group: its `patients`, and its `observed` and `expected` events."""
        return pd.DataFrame(self._counts, self._names.rename("group"))

    @property
    def n_patients(self) -> int:
        """The number of patients in the test."""
        return int(self._counts["patients"].sum())

    @property
    def n_events(self) -> int:
        """The number of events among the patients in the test."""
        return int(self._counts["observed"].sum())

    @property
    def pvalue_text(self) -> str:
        """`p = 0.012`, or `p ≤ 1e-05` if it is from shuffles of which none was as extreme."""
        floor = 1 / (self.n_permutations + 1) if self.n_permutations else 1e-300
        return f"p ≤ {floor:.2g}" if self.pvalue <= floor else f"p = {self.pvalue:.2g}"

    @property
    def source_text(self) -> str:
        """Where the p-value comes from, in words."""
        sources = {"chi2": "the χ² distribution", "likelihood_ratio": "the likelihood ratio"}
        return sources.get(self.method) or counted(self.n_permutations, "permutation")

    def _headline(self) -> str:
        missing = f", {self.n_missing:,} without follow-up left out" if self.n_missing else ""
        return (
            f"statistic {self.statistic:.4g}, {self.pvalue_text} by {self.source_text}; "
            f"{counted(self.n_patients, 'patient')}, {counted(self.n_events, 'event')}{missing}"
        )

    def _overview(self) -> pd.DataFrame:
        return self.groups


def logrank(
    time: Column,
    event: Column,
    groups: Labels,
    *,
    strata: Strata = None,
    method: str = "auto",
    max_permutations: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> LogRank:
    """Test whether survival differs between groups.

    Series are matched by index, and lists and arrays by position. Patients without follow-up are
    left out and counted.

    Parameters
    ----------
    time
        Each patient's time to the event, or to the end of follow-up.
    event
        1 or True for an event, and 0 or False for a censored patient.
    groups
        Each patient's group, or a `Subtypes`.
    strata
        Each patient's stratum, such as the stage or the centre, or a DataFrame of several such
        columns. Patients are then compared only within theirs, and left out if it is unknown.
    method
        Where the p-value comes from: "chi2", "permutation" or "auto", which shuffles where groups
        are too small or too lopsided for χ². If no shuffle is as extreme as the data,
        "auto" takes the p-value of Cox's likelihood ratio, which has no floor.
    max_permutations
        Shuffling stops here, or sooner once the p-value is known to about a tenth of itself. None
        is 100,000, falling to 1,000 between 1,000 and 100,000 patients.
    seed
        Fixes the shuffles.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    LogRank
        The `statistic` and the `pvalue`, with each group's observed and expected events.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> test = mw.survival.logrank([2, 3, 5, 8, 9, 12], [1, 1, 1, 1, 0, 1], list("aaabbb"))
    >>> round(test.statistic, 2), test.method
    (5.05, 'permutation')

    Six patients are too few for χ², which would overstate the evidence:

    >>> round(test.pvalue, 1), round(test.chi2_pvalue, 3)
    (0.1, 0.025)
    """
    patients = follow_up(time, event, groups, strata)
    if len(patients.groups) < 2:
        raise InputError(
            "the log-rank test needs at least two groups with follow-up; found only "
            f"{preview(patients.groups)}."
        )
    return compare(patients, LogRankOptions(method, max_permutations, seed, n_jobs))


@dataclass(frozen=True)
class LogRankOptions:
    """The options of `logrank`, checked."""

    method: str
    max_permutations: int | None
    seed: int
    n_jobs: int | None

    def __post_init__(self) -> None:
        require_choice("method", self.method, ("auto", "chi2", "permutation"))
        require_count("seed", self.seed, 0)
        if self.max_permutations is not None:
            require_count("max_permutations", self.max_permutations)


def compare(patients: FollowUp, options: LogRankOptions) -> LogRank:
    """`logrank` on checked patients, who are in two or more groups and have an event."""
    sizes, observed = patients.count(), patients.count(patients.event)
    urns, expected, covariance = [], np.zeros(len(sizes)), np.zeros((len(sizes),) * 2)
    for rows in patients.by_stratum():
        codes, event = patients.codes[rows], patients.event[rows]
        deaths, weights = _event_times(patients.time[rows], event)
        mean, spread = _moments(codes, len(sizes), deaths, weights)
        expected, covariance = expected + mean, covariance + spread
        # In order of size, so that the groups' names do not change the shuffles.
        own_sizes = np.bincount(codes, minlength=len(sizes))[np.lexsort((observed, sizes))]
        urns.append(Urn(own_sizes, event, deaths, weights))
    variances, directions = np.linalg.eigh(covariance)
    informative = variances > 1e-11 * max(observed.sum(), 1)
    excess = (observed - expected) @ directions[:, informative]
    statistic, freedom = float(np.sum(excess**2 / variances[informative])), int(informative.sum())
    pvalue = chi2_pvalue = float(chdtrc(freedom, statistic)) if freedom else 1.0

    method, draws = options.method, 0
    if method == "auto":
        method = "chi2" if _chi2_holds(sizes, patients.event.mean(), pvalue) else "permutation"
    if method == "permutation":
        null = NullModel(urns, statistic, options.seed)
        method, pvalue, draws = _by_shuffling(patients, null, chi2_pvalue, options)
    counts = {"patients": sizes, "observed": observed.astype(int), "expected": expected}
    return LogRank(
        statistic,
        pvalue,
        freedom,
        method,
        chi2_pvalue,
        draws,
        patients.n_missing,
        patients.groups,
        counts,
    )


def _by_shuffling(
    patients: FollowUp, null: NullModel, chi2_pvalue: float, options: LogRankOptions
) -> tuple[str, float, int]:
    """The method, the p-value and the number of shuffles behind it."""
    affordable = int(np.clip(_SHUFFLING_BUDGET // len(patients.time), 1_000, 100_000))
    limit, tail = options.max_permutations or affordable, np.nan
    if options.method == "auto" and chi2_pvalue * limit < _OUT_OF_REACH:
        tail = _tail_pvalue(patients, null.urns)
    if not tail * limit * _OUT_OF_REACH < 1:
        hits, draws = count_hits(null, limit, options.n_jobs)
        if hits or not tail * (draws + 1) < 1:
            return "permutation", (hits + 1) / (draws + 1), draws
    return "likelihood_ratio", tail, 0


def _tail_pvalue(patients: FollowUp, urns: list[Urn]) -> float:
    """The likelihood ratio keeps close to χ² far out in the tail, where the score test does not.

    It is held to at least the chance of one arrangement of the groups, and of its mirror images.
    """
    members = (patients.codes[:, None] == np.arange(1, len(patients.groups))).astype(float)
    statistic, freedom = likelihood_ratio(
        *(Cox(patients, own).fit() for own in (members, members[:, :0]))
    )
    sizes = np.array([urn.sizes for urn in urns])
    n_alike = np.unique(sizes, axis=1, return_counts=True)[1]
    log_chance = (
        gammaln(sizes + 1).sum() - gammaln(sizes.sum(axis=1) + 1).sum() + gammaln(n_alike + 1).sum()
    )
    return float(max(chdtrc(freedom, statistic), np.exp(log_chance)))


def _event_times(time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The events at each time and their variance factor, on the first patient of that time."""
    n_patients = len(time)
    first = np.flatnonzero(np.diff(time, prepend=-1))
    deaths = np.zeros(n_patients)
    deaths[first] = np.add.reduceat(event, first, dtype=float)
    at_risk = np.arange(n_patients, 0, -1)
    return deaths, deaths * (at_risk - deaths) / np.maximum(at_risk - 1, 1)


def _moments(
    codes: np.ndarray, n_groups: int, deaths: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the groups' event counts, if all have the same hazard."""
    times = np.flatnonzero(deaths)
    n_times_reached = np.cumsum(deaths > 0)
    leaving = np.bincount(
        n_times_reached * n_groups + codes, minlength=(len(times) + 1) * n_groups
    ).reshape(-1, n_groups)
    at_risk = np.cumsum(leaving[:0:-1], axis=0)[::-1]
    shares = at_risk / (len(deaths) - times)[:, None]
    weighted = shares * weights[times, None]
    return deaths[times] @ shares, np.diag(weighted.sum(axis=0)) - weighted.T @ shares


def _chi2_holds(sizes: np.ndarray, event_share: float, pvalue: float) -> bool:
    """χ² errs most in its tail and on lopsided groups, so those need more events in each group."""
    if pvalue > 0.1:
        needed = 5
    elif sizes.max() <= 4 * sizes.min():
        needed = 20 if pvalue > 0.01 else 40
    else:
        needed = 100
    return bool(sizes.min() * event_share >= needed)
