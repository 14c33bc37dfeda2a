"""The table of patients' characteristics by subtype, with which a clinical paper opens."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from multiplexwalk.omics.cohort import Cohort
from multiplexwalk.omics.labels import Labels, in_order
from multiplexwalk.subtypes.clinical import ClinicalColumn, associate, classify, labelled_clinical


def clinical_table(
    clinical: pd.DataFrame | pd.Series | Cohort,
    labels: Labels,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Describe the patients of each subtype, as the first table of a clinical paper does.

    Parameters
    ----------
    clinical, labels, seed, n_jobs
        As in `associate`. Columns of ids or free text are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `characteristic` and `level`, with text under "all" and under each subtype:
        the median and quartiles of a number, or the count and percentage of a category among those
        with a value. A characteristic's first row has the `pvalue` and `test` of `associate`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> patients = pd.DataFrame({"sex": ["F", "F", "M", "M", "M", None]})
    >>> mw.clinical_table(patients, [1, 1, 1, 2, 2, 2]).iloc[:, :5]
      characteristic    level      all        1         2
    0       patients                 6        3         3
    1            sex        F  2 (40%)  2 (67%)    0 (0%)
    2            sex        M  3 (60%)  1 (33%)  2 (100%)
    3            sex  missing        1        0         1
    """
    table, subtypes = labelled_clinical(clinical, labels)
    return described(table, subtypes, associate(table, subtypes, seed=seed, n_jobs=n_jobs))


def described(table: pd.DataFrame, subtypes: pd.Series, tests: pd.DataFrame) -> pd.DataFrame:
    codes, names = in_order(subtypes)
    groups = [np.ones(len(codes), dtype=bool), *(codes == code for code in range(len(names)))]
    rows: list[list[object]] = [["patients", "", *(f"{own.sum():,}" for own in groups), np.nan, ""]]
    for name, values in table.reindex(subtypes.index).items():
        column = classify(values)
        if column.kind != "other" and column.is_known.any():
            test = tests.loc[[name], ["pvalue", "test"]].iloc[0].tolist()
            for number, line in enumerate(_lines(column, groups)):
                rows.append([name, *line, *([np.nan, ""] if number else test)])
    return pd.DataFrame(rows, columns=["characteristic", "level", "all", *names, "pvalue", "test"])


def _lines(column: ClinicalColumn, groups: list[np.ndarray]) -> Iterator[list[str]]:
    codes = [column.codes[own & column.is_known] for own in groups]
    if column.kind == "number":
        yield ["median (quartiles)", *(_quartiles(pd.Series(column.levels[own])) for own in codes)]
    else:
        for code, level in enumerate(column.levels):
            counts = [(int((own == code).sum()), len(own)) for own in codes]
            yield [str(level), *(f"{k:,} ({k / n:.0%})" if n else "–" for k, n in counts)]
    if not column.is_known.all():
        yield ["missing", *(f"{(own & ~column.is_known).sum():,}" for own in groups)]


def _quartiles(values: pd.Series) -> str:
    if values.empty:
        return "–"
    if values.dtype.kind == "m":
        values = values / pd.Timedelta(days=1)
    quartiles = values.quantile([0.25, 0.5, 0.75])
    if values.dtype.kind == "M":
        low, middle, high = (f"{day:%Y-%m-%d}" for day in quartiles)
    else:
        low, middle, high = (
            f"{own:,.0f}" if abs(own) >= 100 else f"{own:.3g}" for own in quartiles
        )
    return f"{middle} ({low} to {high})"
