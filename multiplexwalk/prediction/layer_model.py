"""One layer's part of a model: where the subtypes lie, and how far out their patients may be."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from multiplexwalk.numerics.discriminant import Discriminant
from multiplexwalk.numerics.sparse import divide
from multiplexwalk.prediction.units import Units

N_FOLDS = 5
# A standard score counts for no more than this, so that no single feature decides.
_FARTHEST = 5
# A patient fits within this many deviations of the held-out ones, or where this share of them lie.
_DEVIATIONS, _COVERED = 3.5, 0.99
# A table is of another population if its median patient lies this many deviations out. Of its
# patients, only those within the second number are then placed.
FOREIGN, _BEYOND_DOUBT = 1.5, 1
FEWEST_FOR_MEDIAN = 10
# Fewer features than this have no pattern to speak of, nor a scale that could be judged.
WIDE = 20


class Evidence(NamedTuple):
    """What a layer says of some patients: the log likelihood of each subtype, up to a constant,
    and two `oddities`, which are how far out they lie and how unlike the cohort's their pattern is.
    """

    likelihoods: np.ndarray
    oddities: np.ndarray
    n_features: np.ndarray


class Folds(NamedTuple):
    """A layer's training samples, in the `order` in which they are dealt into the folds."""

    scores: np.ndarray
    codes: np.ndarray
    is_known: np.ndarray
    order: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, codes: np.ndarray, is_known: np.ndarray) -> "Folds":
        scores = scores.clip(-_FARTHEST, _FARTHEST)
        # By subtype and by their data, so that neither names nor order play a part.
        order = np.lexsort((np.nansum(scores**2, axis=1).round(8), codes))
        return cls(scores[order], codes[order], is_known, order)

    @property
    def numbers(self) -> range:
        """-1, which holds nobody out, and then each fold."""
        return range(-1, min(N_FOLDS, len(self.codes)))

    def fit(self, number: int) -> Discriminant | Evidence:
        """The fit to all the samples, or what the fit to the others says of one fold."""
        if number < 0:
            return Discriminant.fit(self.scores, self.codes, self.is_known)
        is_in = np.arange(len(self.codes)) % N_FOLDS != number
        is_there = np.bincount(self.codes[is_in], minlength=len(self.is_known)) > 0
        part = Discriminant.fit(self.scores[is_in], self.codes[is_in], self.is_known & is_there)
        return evidence(part, self.scores[~is_in])


@dataclass(frozen=True, eq=False)
class LayerModel:
    """`usual`, `spread` and `limit` are of the oddities of patients who were held out.

    `sharpness` scales the log likelihoods so that the probabilities come true.
    """

    units: Units
    discriminant: Discriminant
    usual: np.ndarray
    spread: np.ndarray
    limit: np.ndarray
    sharpness: float = 1.0

    @classmethod
    def of(
        cls, units: Units, dealt: Folds, fits: Iterator[Discriminant | Evidence]
    ) -> tuple["LayerModel", np.ndarray]:
        """The model, and each sample's log likelihoods when it was held out.

        It takes the results of `Folds.fit` from `fits`, for each of `Folds.numbers` in turn.
        """
        (n, width), discriminant = dealt.scores.shape, cast(Discriminant, next(fits))
        likelihoods, oddities = np.zeros((n, len(dealt.is_known))), np.zeros((n, 2))
        for number in dealt.numbers[1:]:
            likelihoods[number::N_FOLDS], oddities[number::N_FOLDS], _ = next(fits)
        usual = np.median(oddities, axis=0)
        upper = np.quantile(oddities, 0.84, axis=0) - usual
        spread = np.maximum(upper, np.sqrt(2 / width + 2 / n**1.5))
        limit = np.maximum(np.quantile((oddities - usual) / spread, _COVERED, axis=0), _DEVIATIONS)
        return cls(units, discriminant, usual, spread, limit), likelihoods[dealt.order.argsort()]

    def evidence(self, scores: np.ndarray) -> Evidence:
        return evidence(self.discriminant, scores.clip(-_FARTHEST, _FARTHEST))

    def deviations(self, found: Evidence) -> np.ndarray:
        """The oddities in deviations from the usual. Fewer features make them vary more."""
        n_features = np.maximum(found.n_features, 1)[:, None]
        spread = np.sqrt(self.spread**2 + 2 / n_features - 2 / len(self.units.features))
        deviations = (found.oddities - self.usual) / spread
        deviations[found.n_features < WIDE, 1] = 0
        return deviations

    def misfit(self, deviations: np.ndarray) -> np.ndarray:
        """0 for a usual patient, and above 1 for one who fits no subtype."""
        is_foreign = (
            len(deviations) >= FEWEST_FOR_MEDIAN and np.median(deviations, axis=0).max() > FOREIGN
        )
        return (deviations / (_BEYOND_DOUBT if is_foreign else self.limit)).max(axis=1).clip(0)


def evidence(discriminant: Discriminant, scores: np.ndarray) -> Evidence:
    squares = discriminant.squared_distances(scores)
    n_features, nearest = (~np.isnan(scores)).sum(axis=1), np.fmin.reduce(squares, axis=1)
    nearest = np.nan_to_num(nearest) + 1e-9
    sizes = np.column_stack([n_features, np.nansum(scores**2, axis=1)]) + 1e-9
    likelihoods = (nearest[:, None] - squares) / 2
    # A patient who lies far from every subtype is less surely in the nearest.
    likelihoods /= np.maximum(divide(nearest, n_features), 1)[:, None]
    # Of a subtype that this layer does not know, it says nothing for or against.
    is_known = ~np.isnan(likelihoods)
    neutral = np.log(divide(np.nansum(np.exp(likelihoods), axis=1), is_known.sum(axis=1)) + 1e-300)
    return Evidence(
        np.where(is_known, likelihoods, neutral[:, None]),
        np.log(nearest[:, None] / sizes),
        n_features,
    )
