"""How subtypes go with clinical columns, and with subtypes that are already known."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from multiplexwalk.checks import counted, preview, quoted, require_count, require_unique
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.numerics.partitions import (
    adjusted_rand_index,
    cross_table,
    normalized_mutual_information,
)
from multiplexwalk.numerics.pvalues import false_discovery_rates
from multiplexwalk.omics.cohort import Cohort
from multiplexwalk.omics.labels import Labels, in_order, matched, named_labels
from multiplexwalk.omics.values import as_numbers
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.subtypes.count_tables import fisher_pvalues, shuffled_statistics

_MAX_CODES = 8
_MAX_CATEGORIES = 50
_ENOUGH_HITS = 200
_TABLE_BATCHES = (1_000, 3_000, 16_000)


class ClinicalColumn(NamedTuple):
    """A clinical column, as `codes` into its sorted `levels`, with -1 for a gap.

    `kind` is "number", "ordered", "category" or "other".
    """

    kind: str
    codes: np.ndarray
    levels: np.ndarray | pd.Index
    note: str = ""

    @property
    def is_known(self) -> np.ndarray:
        return self.codes >= 0


def associate(
    clinical: pd.DataFrame | pd.Series | Cohort,
    labels: Labels,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Test each clinical column against the subtypes, with the test that suits its type.

    Numbers, dates and ordered categories get the Kruskal-Wallis test. Categories get χ², or where
    cells are too thin for it, Fisher's test (2 x 2) or a permutation test. A few distinct whole
    numbers count as categories.

    Parameters
    ----------
    clinical
        A table or one column, indexed by sample, or a `Cohort`, whose clinical table is used. A
        sample that lacks a value is left out of that column's test.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the order of the rows.
    seed
        Fixes the permutation tests.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    pandas.DataFrame
        A row for each column, best first: `kind`, `test`, `samples`, `statistic`, `effect` (ε or
        Cramér's V, both from 0 to 1), `permutations`, `pvalue`, `fdr`, and a `note` on what was
        left out.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> ages = [41.5, 45.0, 48.2, 66.1, 70.4, 73.0]
    >>> patients = pd.DataFrame({"age": ages, "sex": list("FMFMFM")})
    >>> mw.associate(patients, [1, 1, 1, 2, 2, 2])[["test", "pvalue"]].round(2)
                      test  pvalue
    column
    age     Kruskal-Wallis    0.05
    sex             Fisher    1.00
    """
    require_count("seed", seed, 0)
    table, subtypes = labelled_clinical(clinical, labels)
    shared, columns = (in_order(subtypes)[0], seed), [values for _, values in table.items()]
    rows = list(run_tasks(_row, shared, columns, n_jobs=n_jobs, progress="Clinical columns"))
    names = [
        "kind",
        "test",
        "samples",
        "statistic",
        "effect",
        "permutations",
        "pvalue",
        "fdr",
        "note",
    ]
    result = pd.DataFrame(rows, table.columns.rename("column"), names)
    result["permutations"] = result["permutations"].fillna(0).astype(int)
    result["fdr"] = false_discovery_rates(result["pvalue"])
    return result.sort_values(["pvalue", "effect"], ascending=[True, False])


def labelled_clinical(
    clinical: pd.DataFrame | pd.Series | Cohort, labels: Labels
) -> tuple[pd.DataFrame, pd.Series]:
    """The clinical table and the labels, on the labelled samples."""
    if isinstance(clinical, Cohort):
        if clinical.clinical is None:
            raise InputError("the cohort has no clinical table. Give it one, as clinical=.")
        clinical = clinical.clinical
    table = pd.DataFrame(clinical)
    subtypes = named_labels(labels, samples=table.index)
    require_unique(table.columns, "the names of the clinical columns")
    return matched(table, subtypes.index, "clinical table"), subtypes


def clinical_column(cohort: object, name: str, role: str) -> pd.Series:
    """The column of a cohort's clinical table that has this name, in any case."""
    if not isinstance(cohort, Cohort) or cohort.clinical is None:
        raise InputError(f"the {role} {quoted(name)} needs a clinical table. Give one.")
    if name in cohort.clinical:
        return cohort.clinical[name]
    alike = [column for column in cohort.clinical if str(column).lower() == str(name).lower()]
    if len(alike) != 1:
        raise InputError(
            f"the {role} {quoted(name)} is not in the clinical table, which has "
            f"{preview(cohort.clinical, 40)}."
        )
    return cohort.clinical[alike[0]]


def classify(values: pd.Series) -> ClinicalColumn:
    """Decide what a column holds. A few distinct whole numbers are codes, and so categories."""
    codes, levels = pd.factorize(values.infer_objects().values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, levels = _recoded(codes, levels)
        return ClinicalColumn(
            "ordered" if values.dtype.ordered else "category", codes, np.asarray(levels)
        )
    if levels.dtype.kind in "Mm":
        return ClinicalColumn("number", *_recoded(codes, levels))
    if levels.dtype.kind == "b":
        return ClinicalColumn("category", *_recoded(codes, np.asarray(levels, bool)))
    if levels.dtype.kind not in "iuf":
        codes, levels = _recoded(codes, np.array([str(x).strip() or None for x in levels], object))
    numbers = as_numbers(levels)[0]
    is_number, sizes = np.isfinite(numbers), np.bincount(codes[codes >= 0], minlength=len(levels))
    n_numbers, n_known = sizes[is_number].sum(), sizes.sum()
    if _are_codes(numbers[is_number], int(n_numbers)):
        if is_number.all():
            return ClinicalColumn("category", *_recoded(codes, numbers.astype(int)))
    elif n_numbers >= 0.8 * n_known:
        others = preview(levels[~is_number], 3)
        note = f"left out {n_known - n_numbers:,} that are not numbers: {others}" if others else ""
        return ClinicalColumn(
            "number", *_recoded(codes, np.where(is_number, numbers, np.nan)), note
        )
    if len(levels) > min(_MAX_CATEGORIES, max(2, n_known / 2)):
        return ClinicalColumn(
            "other", codes, levels, f"{len(levels):,} different values: ids or free text"
        )
    return ClinicalColumn("category", codes, levels)


def _recoded(codes: np.ndarray, levels: np.ndarray | pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Sort the levels, join equal ones, and turn missing ones into gaps."""
    renumbered, distinct = pd.factorize(levels, sort=True)
    return np.append(renumbered, -1)[codes], distinct


def _are_codes(levels: np.ndarray, n_values: int) -> bool:
    few = len(levels) <= min(_MAX_CODES, max(2, n_values / 4))
    return few and bool(np.all((levels % 1 == 0) & (abs(levels) < 2**53)))


def _row(shared: tuple[np.ndarray, int], values: pd.Series) -> dict[str, Any]:
    column = classify(values)
    row = {"kind": column.kind, "samples": column.is_known.sum(), "note": column.note}
    return row | association(column, *shared)


def association(column: ClinicalColumn, groups: np.ndarray, seed: int = 0) -> dict[str, Any]:
    """The `test` that suits a column, with its `pvalue` and other figures if there is one."""
    if column.kind == "other":
        return {"test": "none"}
    if len(column.levels) < 2:
        return {"test": "none", "note": "one value only" if len(column.levels) else "no values"}
    codes, groups = column.codes[column.is_known], groups[column.is_known]
    groups = np.cumsum(np.bincount(groups) > 0)[groups] - 1
    if not groups.any():
        return {"test": "none", "note": "known in one subtype only"}
    if column.kind == "category":
        return _independence(cross_table(groups, codes), seed)
    return _kruskal_wallis(codes, groups)


def _kruskal_wallis(codes: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    """H is n - 1 times the share of the ranks' variance that lies between groups."""
    ties, sizes = np.bincount(codes), np.bincount(groups)
    ranks = (ties.cumsum() - (ties + len(codes)) / 2)[codes]  # less their mean
    share = (np.bincount(groups, ranks) ** 2 / sizes).sum() / (ranks @ ranks)
    statistic = (len(codes) - 1) * share
    return _outcome("Kruskal-Wallis", statistic, share, chdtrc(len(sizes) - 1, statistic))


def _independence(counts: np.ndarray, seed: int) -> dict[str, Any]:
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    expected = np.outer(rows, columns) / rows.sum()
    statistic, draws = ((counts - expected) ** 2 / expected).sum(), 0
    if expected.min() >= 1 and np.mean(expected >= 5) >= 0.8:  # Cochran's rule
        test, pvalue = "chi-squared", chdtrc((len(rows) - 1) * (len(columns) - 1), statistic)
    elif counts.size == 4:
        cells = np.array([[counts[0, 0], rows[0], columns[0], rows.sum()]])
        test, pvalue = "Fisher", fisher_pvalues(cells)[0]
    else:
        test, (pvalue, draws) = "permutation", _shuffled_pvalue(counts, statistic, seed)
    share = statistic / (counts.sum() * (min(counts.shape) - 1))
    return _outcome(test, statistic, share, pvalue) | {"permutations": draws}


def _shuffled_pvalue(counts: np.ndarray, statistic: float, seed: int) -> tuple[float, int]:
    """The share of random tables with the same margins whose χ² is as large, and their number."""
    margins = np.sort(counts.sum(axis=1)), np.sort(counts.sum(axis=0))
    rng, hits, draws = np.random.default_rng(seed), 0, 0
    for size in _TABLE_BATCHES:
        shuffled = shuffled_statistics(*margins, size, rng)
        hits, draws = hits + int(np.sum(shuffled >= statistic - 1e-7)), draws + size
        if hits >= _ENOUGH_HITS:
            break
    return (hits + 1) / (draws + 1), draws


def _outcome(test: str, statistic: float, share: float, pvalue: float) -> dict[str, Any]:
    return {"test": test, "statistic": statistic, "effect": np.sqrt(share), "pvalue": pvalue}


@dataclass(frozen=True, repr=False, eq=False)
class LabelAgreement(Displayed):
    """How subtypes agree with known labels, on the samples that have both.

    Attributes
    ----------
    table
        The numbers of samples, with subtypes in rows and known labels in columns.
    nmi
        The normalised mutual information, from 0 to 1 for the same partition.
    ari
        The adjusted Rand index: about 0 by chance, and 1 for the same partition.
    n_missing
        The number of samples that have a subtype but no known label.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> agreement = mw.compare_labels([1, 1, 2, 2], ["basal", "luminal", "luminal", None])
    >>> agreement.table.loc[1].to_dict(), agreement.n_missing
    ({'basal': 1, 'luminal': 1}, 1)
    """

    table: pd.DataFrame
    nmi: float
    ari: float
    n_missing: int

    def _headline(self) -> str:
        samples = counted(int(self.table.to_numpy().sum()), "sample")
        return f"NMI {self.nmi:.3f}, ARI {self.ari:.3f} on {samples}"

    def _overview(self) -> pd.DataFrame:
        return self.table


def compare_labels(labels: Labels, known: Labels) -> LabelAgreement:
    """Cross-tabulate subtypes with known ones, and score their agreement.

    Parameters
    ----------
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list.
    known
        The labels to compare with, whose names need not be the same. Series are matched by index,
        and lists by position. Samples without a known label are left out and counted.

    Returns
    -------
    LabelAgreement
        The cross `table`, the normalised mutual information `nmi` and the adjusted Rand index
        `ari`. Both are 1 for the same partition.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.compare_labels([1, 1, 2, 2], ["b", "b", "a", "a"]).ari
    1.0
    """
    named = [
        x.index for x in (getattr(labels, "labels", labels), known) if isinstance(x, pd.Series)
    ]
    subtypes = named_labels(labels, samples=named[0] if named else None)
    given = named_labels(known, "known labels", named[0] if named else None)
    if given.empty:
        raise InputError("the known labels are all missing. Give a column that has some.")
    other = matched(given.astype(object), subtypes.index, "column of known labels").dropna()
    (rows, row_names), (columns, column_names) = in_order(subtypes[other.index]), in_order(other)
    counts = cross_table(rows, columns)
    table = pd.DataFrame(counts, row_names.rename("subtype"), column_names.rename(given.name))
    nmi, ari = normalized_mutual_information(counts), adjusted_rand_index(rows, columns)
    return LabelAgreement(table, float(nmi), float(ari), len(subtypes) - len(other))
