"""Finding the scale of a new table, by which reading of it is most like the training cohort."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from multiplexwalk.numerics.scaling import column_moments
from multiplexwalk.numerics.sparse import divide
from multiplexwalk.omics.assays import AMOUNTS, judge_assay
from multiplexwalk.prediction.layer_model import FEWEST_FOR_MEDIAN, FOREIGN, WIDE, LayerModel
from multiplexwalk.prediction.units import Units
from multiplexwalk.runtime.progress import working

AS_GIVEN = "as given"
# A later reading must be this many deviations more usual than an earlier one.
_MARGIN = 1.0
# Fewer patients than this cannot be standardised among themselves.
FEWEST_FOR_COHORT = 20
# Such patients must vary between the subtypes at least this share of what a mixed cohort would.
_LEAST_VARIETY = 0.5
_MIX_STEPS = 10


class Reading(NamedTuple):
    """A way from a new table's values to standard scores, and what it takes them for.

    Without a way, `name` says why the table cannot be read.
    """

    name: str
    scores: Callable[[np.ndarray], np.ndarray] | None


@working("Finding the scale")
def best_reading(
    model: LayerModel, values: np.ndarray, priors: np.ndarray, as_cohort: bool
) -> Reading:
    """`values` are of some of the new patients, in the model's features."""
    units = model.units
    given = Reading(AS_GIVEN, lambda own: units.scores(units.logged(own)))
    if (~np.isnan(values)).any(axis=0).sum() < WIDE or units.data_type in ("binary", "mixed"):
        return given
    if as_cohort or _is_centred(values):
        return _among_themselves(model, values, priors)
    plausible = FOREIGN if len(values) >= FEWEST_FOR_MEDIAN else model.limit.min()
    best, least = given, _strangeness(model, given, values)
    for reading in _other_readings(units, values):
        if (strangeness := _strangeness(model, reading, values)) < min(least - _MARGIN, plausible):
            best, least = reading, strangeness
    return best


def _strangeness(model: LayerModel, reading: Reading, values: np.ndarray) -> float:
    """Patients who lie too near the centre are as strange as those too far from it."""
    assert reading.scores is not None
    distance, pattern = np.median(model.deviations(model.evidence(reading.scores(values))), axis=0)
    return max(abs(distance), pattern)


def _other_readings(units: Units, values: np.ndarray) -> Iterator[Reading]:
    if units.reference is not None:
        for base, name in ((2, "log2"), (np.e, "natural log"), (10, "log10")):
            if np.nanmax(values) - np.nanmin(values) < 64:
                yield Reading(f"on a {name} scale", partial(_from_logs, units, base))
    else:
        factor, shift = np.median(_stretches(units, values), axis=1)
        yield Reading("shifted or rescaled", lambda own: units.scores(own * factor + shift))
        yield Reading("scaled patient by patient", partial(_by_patient, units))
        if np.nanmin(values) > -1:
            yield Reading(
                "as amounts, not yet logged",
                lambda own: _by_patient(units, np.log1p(own.clip(-0.999))),
            )
    if np.nanmin(values) < 0:
        yield Reading("as z-scores", lambda own: own * units.spreads / units.deviations)


def _from_logs(units: Units, base: float, logs: np.ndarray) -> np.ndarray:
    # A patient's lowest value stands for nothing found, whatever was added before the logarithm.
    return units.scores(units.logged(base ** (logs - np.nanmin(logs, axis=1, keepdims=True)) - 1))


def _stretches(units: Units, values: np.ndarray) -> np.ndarray:
    """For each patient, the factor and shift that give the training cohort's level and spread."""
    shares = ~np.isnan(values) / (~np.isnan(values)).sum(axis=1, keepdims=True)
    level = shares @ units.means
    spread = np.sqrt(shares @ (units.means**2 + units.spreads**2) - level**2)
    factors = divide(spread, np.nanstd(values, axis=1))
    return np.array([factors, level - factors * np.nanmean(values, axis=1)])


def _by_patient(units: Units, values: np.ndarray) -> np.ndarray:
    factors, shifts = _stretches(units, values)[:, :, None]
    return units.scores(values * factors + shifts)


def _is_centred(values: np.ndarray) -> bool:
    """Whether each feature's mean over these very patients was taken out."""
    means, squares, counts = column_moments(values)
    varies = squares > 0
    return bool(
        varies.any() and np.median(abs(means * counts)[varies] / np.sqrt(squares[varies])) < 0.02
    )


def _among_themselves(model: LayerModel, values: np.ndarray, priors: np.ndarray) -> Reading:
    """Standardise each feature over the new patients, and allow for their mix of subtypes.

    That takes out a platform, but also all that the patients have in common.
    """
    if len(values) < FEWEST_FOR_COHORT:
        return Reading(
            f"under {FEWEST_FOR_COHORT} patients cannot be standardised among themselves", None
        )
    is_amounts = (
        judge_assay(values[:, ~np.isnan(values).all(axis=0)], False, None).data_type in AMOUNTS
    )

    def logged(own: np.ndarray) -> np.ndarray:
        if model.units.reference is not None and is_amounts:
            return model.units.logged(own)
        logs = np.log1p(own.clip(0)) if is_amounts else own
        return logs - np.nanmean(logs, axis=1, keepdims=True) if is_amounts else logs

    means, squares, counts = column_moments(logged(values))
    deviations = np.where(squares > 0, np.sqrt(squares / np.maximum(counts - 1, 1)), np.nan)
    centres, units = np.nan_to_num(model.discriminant.centres), model.units
    within = np.maximum((units.spreads / units.deviations) ** 2 - priors @ centres**2, 0)

    def scores(own: np.ndarray, mix: np.ndarray) -> np.ndarray:
        spread = np.sqrt(within + mix @ (centres - mix @ centres) ** 2)
        return (logged(own) - means) / deviations * spread + mix @ centres

    mix = priors
    if _variety(model, scores(values, mix), priors) < _LEAST_VARIETY:
        return Reading(
            "once standardised among themselves, "
            "the patients are too alike to be of several subtypes",
            None,
        )
    for _ in range(_MIX_STEPS):
        found = model.evidence(scores(values, mix)).likelihoods
        mix = softmax(model.sharpness * found + np.log(priors), axis=1).mean(axis=0)
    return Reading("standardised among themselves", partial(scores, mix=mix))


def _variety(model: LayerModel, scores: np.ndarray, priors: np.ndarray) -> float:
    """How much the patients vary along the subtypes' axes, beside a cohort of the training mix."""
    discriminant = model.discriminant
    is_known = ~np.isnan(discriminant.centres[:, 0])
    centres = np.where(np.isnan(scores).all(axis=0), np.nan, discriminant.centres[is_known])

    def along_axes(points: np.ndarray) -> np.ndarray:
        squares = discriminant.squared_distances(points)[:, is_known]
        return (squares.mean(axis=1, keepdims=True) - squares) / 2

    own, shares = along_axes(centres), priors[is_known] / priors[is_known].sum()
    expected = (shares @ (own - shares @ own) ** 2).sum() + np.trace(own - own.mean(axis=0))
    return float(divide(along_axes(scores).var(axis=0).sum(), np.array(expected)))
