"""What kind of assay a table holds, judged by the shape of all its values and never by its units.

Each sign fades in over a range, so a table near a border gets a blend of the two treatments.
"""

from typing import NamedTuple

import numpy as np

from multiplexwalk.numerics.scaling import column_moments, missing, ramp
from multiplexwalk.numerics.sparse import (
    Matrix,
    as_dense,
    band,
    by_row,
    row_bands,
    stored,
    stored_span,
    sums_of,
    with_stored,
)
from multiplexwalk.runtime.threads import run_threads

AMOUNTS = ("counts", "intensities", "composition")
DATA_TYPES = ("continuous", *AMOUNTS, "methylation", "binary", "peaks", "mixed", "components")
# Between these numbers of features, a table goes from unlike measurements to one assay.
ONE_ASSAY = (10, 30)
# The quantile of a table's amounts below which differences count for little.
_PSEUDOCOUNT = 0.5


class Assay(NamedTuple):
    """The kind's name, and from 0 to 1 how far the values are amounts, which need a log scale."""

    data_type: str
    logging: float = 0.0


def judge_assay(values: Matrix, has_categories: bool, data_type: str | None) -> Assay:
    """The assay that `data_type` names, or else the one that the values look like."""
    if data_type is not None or has_categories:
        return Assay(data_type or "mixed", float(data_type in AMOUNTS))
    cells = stored(values)
    lowest, highest = np.fmin.reduce(cells, axis=None), np.fmax.reduce(cells, axis=None)
    if highest > 0 and lowest >= 0 and not ((cells > 0) & (cells < highest)).any():
        return Assay("peaks" if _has_many_rare_features(values) else "binary")
    logging = _amount_evidence(values, lowest < 0) if highest > 0 else 0.0
    if logging >= 0.5:
        return Assay(_amount_name(values), logging)
    if lowest >= 0 and _has_many_rare_features(values):
        return Assay("peaks")
    if lowest < 0 and _are_uncorrelated(values):
        return Assay("components")
    is_share = -0.1 < lowest < 0.1 and 0.9 < highest < 1.1
    # Beta values crowd towards their ends, as ranks do not.
    is_beta = is_share and np.mean(np.abs(cells - 0.5) < 0.25) < 0.45
    return Assay("methylation" if is_beta else "continuous", logging)


def _amount_evidence(values: Matrix, has_negatives: bool) -> float:
    """Amounts are hardly ever negative, have a long tail, and vary more the larger they are."""
    below = has_negatives and sums_of(lambda cells: np.fmax(-cells, 0), values, axis=1).sum()
    unsigned = 1 - ramp(below and below / row_totals(values).sum(), 0.02, 0.1)
    if not unsigned:
        return 0.0
    high, highest = _positive_quantiles(stored(values).copy(order="K"), [0.9, 0.995])
    means, squares, counts = column_moments(values)
    varies = (means > 0) & (squares > 0)
    if not varies.any():
        return 0.0
    # Taylor's law, among the features that hold the mass. Alike means give no slope.
    shares, sizes = means[varies] / means[varies].sum(), np.log(means[varies])
    sizes -= shares @ sizes
    deviations = np.log(squares[varies] / counts[varies]) / 2
    slope = (shares * sizes) @ deviations / (shares @ sizes**2 + 0.02)
    return float(unsigned * ramp(np.log2(highest / high) + np.clip(slope, 0, 1), 1.6, 2.1))


def _positive_quantiles(cells: np.ndarray, shares: list[float]) -> np.ndarray:
    """The quantiles of the values above 0. It sorts `cells`, so that it needs no copy of them."""
    cells = cells.ravel(order="K")
    cells.sort()
    positive = cells[cells.searchsorted(0, "right") : cells.searchsorted(np.nan)]
    fractions, places = np.modf(np.multiply(shares, len(positive) - 1))
    low, high = (positive.take(places.astype(int) + step, mode="clip") for step in (0, 1))
    return low + fractions * (high - low)


def _amount_name(values: Matrix) -> str:
    totals, cells = row_totals(values), stored(values)
    if totals.std() < 0.01 * totals.mean():
        return "composition"
    is_tallied = stored(values) is not values or (cells == 0).any() or not (cells % 1 > 0).any()
    return "counts" if is_tallied else "intensities"


def _has_many_rare_features(values: Matrix) -> bool:
    """As in single-cell ATAC: each row has scores of features, and still few of them all."""
    present = float(np.median(sums_of(_is_found, values, axis=1)))
    return 50 <= present <= 0.1 * values.shape[1]


def _are_uncorrelated(values: Matrix) -> bool:
    """Principal components are far less correlated than chance would leave any features."""
    n, width = values.shape
    if not isinstance(values, np.ndarray) or not 2 < width < min(n, 200):
        return False
    most = 1e-3 * width * (width - 1) / 2
    # The first few columns nearly always show too much already.
    return all(_correlation_score(part) < most for part in (values[:, :4], values))


def _correlation_score(values: np.ndarray) -> float:
    """The squared correlations of the columns, summed, in units of what chance gives a pair."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return len(values) * float(np.square(np.triu(np.corrcoef(values.T), 1)).sum())


def row_totals(values: Matrix) -> np.ndarray:
    return sums_of(lambda cells: np.fmax(cells, 0), values, axis=1)


def _is_found(cells: np.ndarray) -> np.ndarray:
    return cells > 0


def size_factors(amounts: Matrix) -> np.ndarray:
    """Each sample's depth beside the others': its median ratio to them (Anders and Huber 2010).

    A few huge features can rule a sample's total, which counts only where few features are found
    in nearly every sample, as in single cells.
    """
    totals = row_totals(amounts)
    is_empty = totals == 0
    logs = np.log(totals, out=np.zeros(len(totals)), where=~is_empty)
    logs -= logs[~is_empty].mean()
    common = np.flatnonzero(sums_of(_is_found, amounts, axis=0) >= 0.9 * (~is_empty).sum())
    if trust := ramp(len(common), 5, 20):
        ratios = as_dense(amounts[:, common])
        ratios = np.log(ratios, out=np.full(ratios.shape, np.nan), where=ratios > 0)
        ratios -= logs[:, None]
        ratios -= column_moments(ratios).means
        ratios[np.isnan(ratios).all(axis=1)] = 0
        logs += trust * np.nanmedian(ratios, axis=1)
    return np.exp(logs)


def depth_power(n_features: int) -> float:
    """A few measurements may all rise together for a true reason; a whole assay does by depth."""
    return float(ramp(n_features, *ONE_ASSAY))


def over_depth(values: Matrix, power: float) -> Matrix:
    """A copy of the amounts, with each sample's divided by this power of its depth."""
    return _divided(values, _depths(values, power))


def log_amounts(values: Matrix, by_depth: float) -> Matrix:
    """log(1 + x / c) of the amounts over their depth, where c is a small amount of this table."""
    depths = _depths(values, by_depth)
    small = _positive_quantiles(stored(_divided(values, depths)), [_PSEUDOCOUNT])
    return _divided(values, small * depths, np.log1p)


def _depths(values: Matrix, power: float) -> np.ndarray:
    return size_factors(values) ** power if power else np.ones(values.shape[0])


def _divided(values: Matrix, divisors: np.ndarray, then: np.ufunc = np.positive) -> Matrix:
    """`then` of the amounts, of which none is negative, over their row's divisor."""
    result = np.empty_like(stored(values))

    def fill(rows: slice) -> None:
        part = band(values, rows)
        cells = np.maximum(stored(part), 0) / by_row(part, divisors[rows])
        then(cells, out=result[stored_span(values, rows)])

    list(run_threads(fill, row_bands(values)))
    return with_stored(values, result)


def zeros_as_gaps(values: Matrix) -> Matrix:
    """In logged intensities, a 0 for "not found" lies far below all that was measured."""
    if not isinstance(values, np.ndarray) or np.nanmin(values) != 0:
        return values
    measured = values[values > 0]
    low, high = np.quantile(measured, [0.01, 0.99])
    is_apart = 2 * low > high and len(np.unique(measured[:1000])) > 20
    return np.where(values == 0, np.nan, values) if is_apart else values


def censoring(values: Matrix) -> float:
    """From 0 to 1, how surely gaps mean "too low to measure": faint features then have the most."""
    means, _, counts = column_moments(values)
    means, counts = means[counts > 0], counts[counts > 0]
    if not np.ptp(counts) or not np.ptp(means):
        return 0.0
    from scipy.stats import spearmanr

    correlation = spearmanr(means, counts).statistic
    return float(ramp(correlation - 2 / np.sqrt(len(means)), 0.1, 0.3))


def missing_shares(values: Matrix, axis: int) -> np.ndarray:
    """The share of gaps in each row (axis 1) or column (axis 0)."""
    return missing(values).sum(axis=axis) / values.shape[axis]
