"""What the commands on cohorts share: the survival table's options, and labels."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import multiplexwalk as mw

if TYPE_CHECKING:
    import pandas as pd

FILE = click.Path(dir_okay=False, path_type=Path)
SURVIVAL_COLUMNS = {
    "time_column": "The survival table's column of times.",
    "event_column": "The survival table's column of events.",
    "start_column": "Its dates of entry, if the times are dates.",
}
# The options of `read_cohort` for what is known of the patients.
PATIENT_OPTIONS = ("survival", "clinical", *SURVIVAL_COLUMNS)


def survival_options[Command: Callable[..., Any]](command: Command) -> Command:
    text = "The unit of its times, such as months.  [default: as the column's name says]"
    command = click.option("--time-unit", metavar="UNIT", help=text)(command)
    for name, text in reversed(SURVIVAL_COLUMNS.items()):
        command = click.option(f"--{name.replace('_', '-')}", metavar="COLUMN", help=text)(command)
    return command


def labels_file(argument: str | None, has_columns: bool) -> Path | None:
    """The file that a COLUMN|FILE argument names, if it names one."""
    if not argument:
        return None
    path = Path(argument).expanduser()
    return path if path.is_file() or not has_columns else None


def labels(
    file: Path | None, column: str | None, cohort: "mw.Cohort", option: str
) -> "str | pd.Series | None":
    if file is None:
        return column
    samples = dict.fromkeys(sample for table in cohort.tables.values() for sample in table.index)
    table = mw.read_clinical(file, samples=samples)
    named = table.filter(regex=r"(?i)^(subtype|label|class|cluster|group)s?$")
    if table.shape[1] > 1 and named.shape[1] != 1:
        raise mw.InputError(
            f"{file} has several columns. Give it as --clinical, and name the column with {option}."
        )
    return (named if named.shape[1] else table).iloc[:, 0]
