"""Survival tables: each patient's time and event."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview
from multiplexwalk.errors import InputError, about
from multiplexwalk.io.cells import MISSING, looks_numeric, simplified
from multiplexwalk.io.dates import are_dates, to_dates
from multiplexwalk.io.endpoints import OPTIONS, Endpoint, choose_endpoint
from multiplexwalk.io.options import Header, Reading, Worksheet, option
from multiplexwalk.io.records import Records, read_records
from multiplexwalk.io.samples import barcode, person
from multiplexwalk.runtime.remarks import Remarks
from multiplexwalk.runtime.staging import PathLike
from multiplexwalk.survival.follow_up import require_times

# In such a column, studies use 1 for the event and for its absence alike.
_REVERSIBLE = re.compile(r"censor|^cens$|cnsr|alive|living|survived")
_EVENT_WORDS = dict.fromkeys(
    ("dead", "deceased", "died", "death", "event", "recurred", "progressed", "relapsed"), 1.0
) | {"recurredprogressed": 1.0, "deadwithtumor": 1.0}
_EVENT_WORDS |= dict.fromkeys(("alive", "living", "censored", "diseasefree", "noevent"), 0.0)
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y"), 1.0) | dict.fromkeys(
    ("false", "f", "no", "n"), 0.0
)


class Columns(NamedTuple):
    """Those that the user named."""

    time: str | None = None
    event: str | None = None
    start: str | None = None


def read_survival(
    path: PathLike,
    *,
    time_column: str | None = None,
    event_column: str | None = None,
    start_column: str | None = None,
    id_column: str | None = None,
    samples_in: str | None = None,
    header: Header = None,
    sheet: Worksheet = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    r"""Read each sample's follow-up time, and whether it ended in the event.

    Of several endpoints it takes overall survival, and warns. Rows that lack a time or an event,
    or whose time is negative, are left out, also with a warning. Of a patient's several rows, the
    latest follow-up counts.

    Parameters
    ----------
    path
        A plain table, or one from Xena, cBioPortal or the GDC.
    time_column, event_column
        The columns of the endpoint. By default they are found by their names.
        `event_column="status=2"` also says which value marks the event, and
        `time_column="died,last_seen"` names one column for events and one for the rest.
    start_column
        The dates at which follow-up began, if `time_column` holds dates. Times are then in days.
    id_column
        The column of ids, where it is neither the first nor called something like `sample` or
        `patient_id`.
    samples_in, header, sheet, decimal
        As in `read_table`, for a file that leaves doubt.

    Returns
    -------
    pandas.DataFrame
        The columns `time`, in the file's unit, and `event` (1 or 0), indexed by sample. Its
        `attrs["notes"]` says what was read and chosen, and `attrs["time_unit"]` has the unit if
        the column's name tells it.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> text = "PATIENT_ID,OS_MONTHS,OS_STATUS\nP1,13.5,0:LIVING\nP2,3.1,1:DECEASED\n"
    >>> _ = Path("patients.csv").write_text(text)
    >>> mw.read_survival("patients.csv").to_dict()
    {'time': {'P1': 13.5, 'P2': 3.1}, 'event': {'P1': 0, 'P2': 1}}
    """
    notes = Remarks(str(path))
    records = read_records(path, Reading(header, sheet, decimal, id_column), notes, samples_in)
    with about(str(path)):
        table = to_survival(records, notes, Columns(time_column, event_column, start_column))
    n_repeats = table.pop("patient").duplicated().sum()
    if n_repeats:
        notes.warn(
            f"{counted(n_repeats, 'row')} repeat a patient under another sample id. Keep one "
            "sample of each patient in a test, as read_cohort does."
        )
    table.attrs["notes"] = notes.lines
    return table


def to_survival(
    records: Records, notes: Remarks, given: Columns, samples: Sequence[str] = ()
) -> pd.DataFrame:
    """The columns time, event and patient, for the rows that have both a time and an event."""
    event_column, event_value = given.event, None
    if event_column and "=" in event_column and event_column not in records.cells:
        event_column, event_value = event_column.rsplit("=", 1)
    endpoint = choose_endpoint(records, given.time, event_column, notes)
    start = given.start and records.column(given.start, option("start_column"))
    ids = records.id_column(samples, [name for name in (*endpoint, start) if name])
    records = records.identified(ids, notes)
    event = _events(records, endpoint.event, event_value)
    patients = records.patients(ids)
    names = pd.Index(records.cells[ids], name="sample")
    table = pd.DataFrame(
        {"time": _times(records, endpoint, start, event, notes), "event": event}, names
    )
    table["patient"] = [_patient(patients.get(name, name)) for name in names]
    table = _latest(_usable(table, endpoint, notes), notes).astype({"event": int})
    counts = f"{counted(len(table), 'row')} and {counted(table['event'].sum(), 'event')}"
    notes.note(f"{counts}, from {endpoint}; ids from {ids!r}.")
    unit = re.search("day|week|month|year", simplified(endpoint.time))
    if start or unit:
        table.attrs["time_unit"] = f"{unit[0]}s" if unit and not start else "days"
    return table


def _times(
    records: Records, endpoint: Endpoint, start: str | None, event: np.ndarray, notes: Remarks
) -> np.ndarray:
    ends = [endpoint.time, endpoint.follow_up or endpoint.time]
    if start and not are_dates(records.cells[start]):  # such as a spreadsheet's day numbers
        times = [records.numbers(end) - records.numbers(start) for end in ends]
    elif start:
        dates = to_dates(records.cells[list(dict.fromkeys([start, *ends]))])
        times = [(dates[end] - dates[start]).dt.days.to_numpy(float) for end in ends]
    elif dated := [
        end
        for end in ends
        if are_dates(records.cells[end]) and records.cells[end].str.contains(r"\d").any()
    ]:
        raise InputError(
            f"the column {dated[0]!r} holds dates, not durations. Name the column of the dates at "
            f"which follow-up began with {option('start_column')}."
        )
    else:
        times = [records.numbers(end) for end in ends]
    ids = records.cells.iloc[:, 0]
    if endpoint.follow_up and (is_odd := (event == 0) & ~np.isnan(times[0])).any():
        notes.warn(
            f"{preview(ids[is_odd].unique())}: alive by {endpoint.event!r}, but with a "
            f"{endpoint.time!r}. They count as alive at {endpoint.follow_up!r}; check them."
        )
    time = np.where(event == 1, *times)
    for end, is_own in zip(ends, (event == 1, event != 1), strict=True):
        if (is_negative := is_own & (time < 0)).any():
            notes.warn(f"left out {preview(ids[is_negative].unique())}, with a negative {end!r}.")
    require_times(abs(time), lambda i: f"{records.place(i)}, column {endpoint.time!r}: {time[i]:g}")
    return time


def _events(records: Records, column: str, event_value: str | None) -> np.ndarray:
    cells = records.cells[column]
    values = [cell for cell in cells.unique() if cell.casefold() not in MISSING]
    if event_value is None:
        reversible = bool(_REVERSIBLE.search(simplified(column)))
        meanings = {value: _event_meaning(value, reversible) for value in values}
    else:
        meanings = {value: float(_code(value) == _code(event_value)) for value in values}
        if not any(meanings.values()):
            raise InputError(f"{column!r} holds {preview(values)}, and never {event_value!r}.")
    if unclear := [value for value, meaning in meanings.items() if meaning is None]:
        place = records.place(int((cells == unclear[0]).to_numpy().argmax()))
        raise InputError(
            f"cannot tell whether {unclear[0]!r} ({place}) is an event: {column!r} holds "
            f"{preview(sorted(values), 8)}. Correct it, or say which value is the event, as in "
            f"{option('event_column', f'{column}={unclear[0]}')}."
        )
    return cells.map(meanings).to_numpy(float, na_value=np.nan)


def _code(value: str) -> str:
    """A value without case, and without the zeros of 1.0."""
    return re.sub(r"(?<=\d)([.,]0*)?(e\+?0+)?$", "", value.strip().casefold())


def _event_meaning(value: str, reversible: bool) -> float | None:
    word = simplified(re.sub(r"^\d:", "", value))
    if not looks_numeric(value) and word in _EVENT_WORDS:
        return _EVENT_WORDS[word]
    if re.match(r"[01]:", value):  # cBioPortal's own coding, whatever words follow
        return float(value[0])
    return None if reversible else ({"0": 0.0, "1": 1.0} | _TRUTHS).get(_code(value))


def _patient(name: str) -> str:
    return person(name) if barcode(name) else name


def _usable(table: pd.DataFrame, endpoint: Endpoint, notes: Remarks) -> pd.DataFrame:
    usable = (table["time"] >= 0) & table["event"].notna()
    if not usable.any():
        raise InputError(f"no row has both a time and an event. Name the columns with {OPTIONS}.")
    for value, who in ((0, "without"), (1, "with")):
        own = table["event"] == value
        n_all, n_kept = (table.index[rows].nunique() for rows in (own, own & usable))
        if 2 * n_kept < n_all:
            raise InputError(
                f"of {counted(n_all, 'patient')} {who} the event, only {n_kept:,} have a time in "
                f"{endpoint}, so every survival curve would be wrong. Fill in their follow-up, or "
                f"name other columns with {OPTIONS}."
            )
    if len(lacking := table.index[~usable & ~(table["time"] < 0)].difference(table.index[usable])):
        notes.warn(
            f"left out {counted(len(lacking), 'row')} with no event or no time: {preview(lacking)}."
        )
    return table[usable]


def _latest(table: pd.DataFrame, notes: Remarks) -> pd.DataFrame:
    """One row an id: the GDC repeats a case for each treatment, and for each visit."""
    if table.index.is_unique:
        return table
    distinct = table[~table.reset_index().duplicated(["sample", "time", "event"]).to_numpy()]
    ordered = distinct.sort_values(["time", "event"], kind="stable")
    is_earlier = ordered.index.duplicated(keep="last")
    if len(revived := ordered.index[is_earlier & (ordered["event"] == 1)].unique()):
        raise InputError(
            f"{preview(revived)}: one row has the event, and another a later time. Keep one row "
            "for each id."
        )
    if is_earlier.any():
        notes.warn(
            f"took the latest of several follow-ups of "
            f"{preview(ordered.index[is_earlier].unique())}."
        )
    if len(distinct) < len(table):
        notes.note(
            f"counted each id once; {counted(len(table) - len(distinct), 'row')} repeated one."
        )
    return ordered[~is_earlier].loc[table.index.unique()]
