"""Checked follow-up times and events, matched to the patients' groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from multiplexwalk.checks import counted, preview, quoted, require_type
from multiplexwalk.errors import InputError
from multiplexwalk.omics.labels import Column, Labels, in_order, matched, named_labels
from multiplexwalk.omics.values import as_numbers

# Each patient's stratum, or several columns whose combinations are the strata.
Strata: TypeAlias = Column | pd.DataFrame | None


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Patients in order of time, events first on a tie. `codes` are positions in `groups`.

    `strata` numbers the sets of patients within which times are compared.
    """

    samples: pd.Index
    time: np.ndarray
    event: np.ndarray
    codes: np.ndarray
    groups: pd.Index
    strata: np.ndarray
    n_missing: int = 0

    def where(self, keep: np.ndarray) -> "FollowUp":
        """The patients of a mask, and only the groups that they are in."""
        used, codes = np.unique(self.codes[keep], return_inverse=True)
        kept = (self.samples[keep], self.time[keep], self.event[keep])
        return FollowUp(*kept, codes, self.groups[used], self.strata[keep])

    def by_stratum(self) -> list[np.ndarray]:
        """The patients of each stratum that has an event. The others tell nothing."""
        order = self.strata.argsort(kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(self.strata[order])) + 1)
        return [rows for rows in parts if self.event[rows].any()]

    def count(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The number of patients in each group, or the sum of their `weights`."""
        return np.bincount(self.codes, weights, minlength=len(self.groups))


def follow_up(time: Column, event: Column, groups: Labels, strata: Strata = None) -> FollowUp:
    """Check and match them, and leave out the patients whose time, event or stratum is unknown."""
    if not isinstance(groups, pd.Series | pd.DataFrame):
        groups = getattr(groups, "labels", groups)
    time, event, groups = as_series(time=time, event=event, groups=groups)
    labels = named_labels(groups)
    times = _times(matched(time, labels.index, "survival table"))
    events = _events(matched(event, labels.index, "survival table"))
    stratum = _strata(strata, time, labels.index)
    known = np.flatnonzero(~np.isnan(times) & ~np.isnan(events) & (stratum >= 0))
    if not events[known].any():
        raise InputError(
            f"there are no events among the {counted(len(known), 'patient')} with follow-up, so "
            "survival cannot be compared. Check that the event column has 1 for an event."
        )
    order = known[np.lexsort((-events[known], times[known]))]
    codes, names = in_order(labels.values[order])
    n_missing = len(labels) - len(known)
    kept = labels.index[order], times[order], events[order] == 1
    return FollowUp(*kept, codes, names, stratum[order], n_missing)


def _strata(strata: Strata, time: pd.Series, samples: pd.Index) -> np.ndarray:
    """A number for each combination of the columns' values, and -1 for a gap."""
    if strata is None:
        return np.zeros(len(samples), dtype=int)
    if not isinstance(strata, pd.DataFrame):
        strata = as_series(time=time, strata=strata)[1].to_frame()
    columns = [in_order(own)[0] for _, own in matched(strata, samples, "table of strata").items()]
    combinations, codes = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
    if len(combinations) > len(samples) / 2:
        raise InputError(
            f"there are {len(combinations):,} strata for {counted(len(samples), 'patient')}, and "
            "patients are compared only within one. Give categories, such as the stage."
        )
    return np.where((combinations < 0).any(axis=1)[codes], -1, codes)


def as_series(**columns: object) -> list[pd.Series]:
    """Give each column that has no index of its own that of the first Series."""
    named = [column.index for column in columns.values() if isinstance(column, pd.Series)]
    index = named[0] if named else None
    result = []
    for name, column in columns.items():
        if isinstance(column, dict):
            column = pd.Series(column)
        elif not isinstance(column, pd.Series):
            shape = np.shape(cast(ArrayLike, column))
            if len(shape) != 1:
                raise InputError(f"{name} must have one value a patient; found shape {shape}.")
            index = pd.RangeIndex(shape[0]) if index is None else index
            if shape[0] != len(index):
                raise InputError(
                    f"{name} has {shape[0]:,} values for {counted(len(index), 'patient')}. "
                    "Give one a patient, or Series, which are matched by index."
                )
            column = pd.Series(column, index)
        result.append(column)
    return result


def _times(time: pd.Series) -> np.ndarray:
    if time.dtype.kind == "m":
        time = time / pd.Timedelta(days=1)
    if time.dtype.kind in "Mb":
        raise InputError(
            f"survival times must be durations; found {time.dtype} values. "
            "Give the time from the start of follow-up."
        )
    numbers = _numbers(time)
    require_times(
        numbers,
        lambda i: f"the survival time {quoted(time.iloc[i])} of sample {quoted(time.index[i])}",
    )
    return numbers


def require_times(times: np.ndarray, describe: Callable[[int], str]) -> None:
    """Require finite times of at least 0, or gaps. `describe(i)` says which is time number i."""
    problems = {"is not a finite number": np.isinf(times), "is negative": times < 0}
    for problem, bad in problems.items():
        if bad.any():
            raise InputError(
                f"{describe(int(bad.argmax()))} {problem} "
                f"({counted(int(bad.sum()), 'such time')} in all). Correct it, or leave it empty."
            )


def require_survival(table: pd.DataFrame, samples: pd.Index) -> None:
    """Require a survival table with usable times and events for some of `samples`."""
    require_type(table, pd.DataFrame, "a survival table with the columns time and event")
    if not {"time", "event"} <= set(table):
        raise InputError(
            f"the survival table must have the columns time and event; found {preview(table)}. "
            "Rename them, or use read_survival."
        )
    follow_up(table["time"], table["event"], pd.Series(1, samples))


def _events(event: pd.Series) -> np.ndarray:
    numbers = _numbers(event)
    bad = ~np.isnan(numbers) & (numbers != 0) & (numbers != 1)
    if bad.any():
        raise InputError(
            f"the event code {preview(event[bad].unique())} is not understood (first at sample "
            f"{quoted(event.index[bad][0])}). Use 1 or True for an event and 0 or False for a "
            "censored patient; read_survival turns words such as dead and alive into these."
        )
    return numbers


def _numbers(column: pd.Series) -> np.ndarray:
    """The values as floats, with NaN for a gap and infinity for what is not a number."""
    numbers, is_word = as_numbers(column)
    return np.where(is_word, np.inf, numbers)
