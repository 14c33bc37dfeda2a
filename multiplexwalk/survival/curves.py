"""Kaplan-Meier curves, with their intervals and medians."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from multiplexwalk.checks import counted, quoted
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.omics.labels import Column, Labels
from multiplexwalk.survival.follow_up import FollowUp, follow_up


@dataclass(frozen=True, repr=False, eq=False)
class KaplanMeier(Displayed):
    """Survival curves by group, from `kaplan_meier`.

    Attributes
    ----------
    curves
        A row for each `group` and `time`, with the numbers `at_risk`, of `events` and `censored`,
        and the `survival` with its `lower` and `upper` bounds.
    medians
        A row for each group: its `patients` and `events`, and its `median` survival with the
        `lower` and `upper` bounds. A value that was not reached is NaN.
    n_missing
        The number of patients without follow-up, who were left out.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> fit = mw.survival.kaplan_meier([2, 3, 5, 8], [1, 1, 0, 1], list("aaaa"))
    >>> fit.curves.set_index("time")["survival"].round(2).to_dict()
    {2.0: 0.75, 3.0: 0.5, 5.0: 0.5, 8.0: 0.0}
    """

    curves: pd.DataFrame
    medians: pd.DataFrame
    n_missing: int

    def at_risk(self, times: Sequence[float] | np.ndarray) -> pd.DataFrame:
        """Count the patients who are still followed at given times.

        Parameters
        ----------
        times
            The times, in the unit of the follow-up.

        Returns
        -------
        pandas.DataFrame
            The counts, with groups in rows and times in columns.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> fit = mw.survival.kaplan_meier([2, 3, 5, 8], [1, 1, 0, 1], list("aaaa"))
        >>> fit.at_risk([0, 5, 10]).loc["a"].to_dict()
        {0: 4, 5: 2, 10: 0}
        """
        counts = [
            np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], times)]
            for _, curve in self.curves.groupby("group", sort=False)
        ]
        return pd.DataFrame(counts, self.medians.index, times)

    def _headline(self) -> str:
        patients = counted(int(self.medians["patients"].sum()), "patient")
        missing = f", {self.n_missing:,} without follow-up left out" if self.n_missing else ""
        return f"{counted(len(self.medians), 'curve')}, {patients}{missing}"

    def _overview(self) -> pd.DataFrame:
        return self.medians


def kaplan_meier(
    time: Column, event: Column, groups: Labels, *, confidence: float = 0.95
) -> KaplanMeier:
    """Estimate each group's survival curve and median survival.

    Parameters
    ----------
    time, event, groups
        As in `logrank`.
    confidence
        The level of the intervals, which are Greenwood's on the log-log scale.

    Returns
    -------
    KaplanMeier
        The `curves` and the `medians`. To draw them, see `plot.kaplan_meier`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> fit = mw.survival.kaplan_meier([2, 3, 5, 8, 9, 12], [1, 1, 1, 1, 0, 1], list("aaabbb"))
    >>> fit.medians["median"].to_dict()
    {'a': 3.0, 'b': 12.0}
    """
    return estimate(follow_up(time, event, groups), confidence)


def estimate(patients: FollowUp, confidence: float = 0.95) -> KaplanMeier:
    """`kaplan_meier` on checked patients."""
    z = normal_quantile(confidence)
    members = [patients.codes == code for code in range(len(patients.groups))]
    curves = [_curve(patients.time[member], patients.event[member], z) for member in members]
    columns = {name: np.concatenate([curve[name] for curve in curves]) for name in curves[0]}
    group = patients.groups.repeat([len(curve["time"]) for curve in curves])
    medians = {"patients": patients.count(), "events": patients.count(patients.event).astype(int)}
    for name, column in {"median": "survival", "lower": "lower", "upper": "upper"}.items():
        medians[name] = np.array([_halfway(curve["time"], curve[column]) for curve in curves])
    return KaplanMeier(
        pd.DataFrame({"group": group, **columns}),
        pd.DataFrame(medians, patients.groups.rename("group")),
        patients.n_missing,
    )


def pooled_survival(patients: FollowUp) -> np.ndarray:
    """The curve of all the patients, just before each one's time."""
    curve = _curve(patients.time, patients.event, 0)
    return np.append(1, curve["survival"])[np.searchsorted(curve["time"], patients.time)]


def normal_quantile(confidence: float) -> float:
    """The half-width, in standard errors, of an interval with this confidence."""
    if not (isinstance(confidence, float | np.floating) and 0 < confidence < 1):
        raise InputError(f"confidence must be a number in (0, 1); found {quoted(confidence)}.")
    return float(ndtri((1 + confidence) / 2))


def _curve(time: np.ndarray, event: np.ndarray, z: float) -> dict[str, np.ndarray]:
    first = np.flatnonzero(np.diff(time, prepend=-1))
    at_risk = len(time) - first
    events = np.add.reduceat(event, first, dtype=int)
    survival = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):  # no interval where survival is 0
        variance = np.cumsum(events / (at_risk * (at_risk - events)))
        stretch = np.exp(z * np.sqrt(variance) / -np.log(survival))
        lower, upper = survival**stretch, survival ** (1 / stretch)
    return {
        "time": time[first],
        "at_risk": at_risk,
        "events": events,
        "censored": np.diff(first, append=len(time)) - events,
        "survival": survival,
        "lower": lower,
        "upper": upper,
    }


def _halfway(time: np.ndarray, survival: np.ndarray) -> float:
    """When a curve falls to one half; the middle of the step, if it rests on exactly one half."""
    reached, passed = time[survival <= 0.5 + 1e-9], time[survival < 0.5 - 1e-9]
    if not len(reached):
        return np.nan
    return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])
