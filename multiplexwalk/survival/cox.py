"""Cox's partial likelihood, with strata and Efron's handling of ties."""

from typing import NamedTuple

import numpy as np

from multiplexwalk.survival.follow_up import FollowUp

_MAX_STEPS, _MAX_HALVINGS = 60, 30
_TOLERANCE = 1e-11
# No finite estimate has a standard error this large, in units of its term's deviation.
_RUNAWAY_ERROR = 50
# A term has converged if Newton's next step is at most this many standard errors.
_LAST_STEP = 1e-4


class Fit(NamedTuple):
    """A term that is not `is_finite` runs away. The likelihood then is at its upper limit."""

    coefficients: np.ndarray
    errors: np.ndarray
    is_finite: np.ndarray
    log_likelihood: float
    rank: int


class _Stratum:
    """Its patients in order of time. Each event has the risk set that begins at `first`."""

    def __init__(self, time: np.ndarray, event: np.ndarray, design: np.ndarray) -> None:
        self.design, self.events = design, np.flatnonzero(event)
        times = time[self.events]
        self.first = np.searchsorted(time, times)
        self.tie, self.after_tie = (
            np.searchsorted(times, times, side) for side in ("left", "right")
        )
        # By Efron, the l-th of d tied events finds l/d of the tied patients gone.
        self.gone = (np.arange(len(times)) - self.tie) / (self.after_tie - self.tie)
        self.n_before = np.searchsorted(times, time, "right")

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        """The sum of the rows of `values` over each event's risk set."""
        later = np.vstack([values[::-1].cumsum(axis=0)[::-1], np.zeros(values.shape[1])])
        after = self.first + self.after_tie - self.tie
        gone = self.gone[:, None]
        return (1 - gone) * later[self.first] + gone * later[after]

    def terms(
        self, coefficients: np.ndarray, weights: np.ndarray | float = 1.0
    ) -> tuple[np.ndarray, ...]:
        """The log likelihood, its gradient and the information, with the events weighed."""
        predictor = self.design @ coefficients
        predictor -= predictor.max()
        risk = np.exp(predictor)
        sums = self.at_risk(np.column_stack([risk, risk[:, None] * self.design]))
        totals, means = sums[:, 0], sums[:, 1:] / sums[:, :1]
        weights = np.broadcast_to(weights, totals.shape)
        # What each patient's risk counts for, over all the risk sets that have the patient.
        whole, spared = (np.r_[0, (weights * by / totals).cumsum()] for by in (1, self.gone))
        exposure = whole[self.n_before]
        exposure[self.events] -= spared[self.after_tie] - spared[self.tie]
        information = (self.design.T * (risk * exposure)) @ self.design - (
            means.T * weights
        ) @ means
        gradient = weights @ (self.design[self.events] - means)
        return (predictor[self.events] - np.log(totals)).sum(), gradient, information


class Cox:
    """The model of some patients, with a column of `design` for each term."""

    def __init__(self, patients: FollowUp, design: np.ndarray) -> None:
        spread = design.std(axis=0)
        self._spread = np.where(spread > 0, spread, 1)
        scaled = (design - design.mean(axis=0)) / self._spread
        self._patients, self._rows = patients, patients.by_stratum()
        self._strata = [
            _Stratum(patients.time[r], patients.event[r], scaled[r]) for r in self._rows
        ]

    def redundant_terms(self) -> np.ndarray:
        """Which terms add nothing, among the patients at risk, to those before them."""
        information = self._terms(np.zeros(len(self._spread)))[2]
        floor = 1e-9 * self._patients.event.sum()
        is_redundant = np.zeros(len(information), dtype=bool)
        for term in range(len(information)):
            if not (pivot := information[term].copy())[term] > floor:
                is_redundant[term] = True
            else:
                information -= np.outer(pivot, pivot) / pivot[term]
        return is_redundant

    def fit(self) -> Fit:
        """By Newton's method, with a step halved until it gains."""
        coefficients = np.zeros(len(self._spread))
        likelihood, gradient, information = self._terms(coefficients)
        for _ in range(_MAX_STEPS):
            step = np.linalg.lstsq(information, gradient, rcond=1e-13)[0]
            for _ in range(_MAX_HALVINGS):
                reached = self._terms(coefficients + step)
                if reached[0] >= likelihood and np.isfinite(reached[2]).all():
                    break
                step /= 2
            else:
                break
            gain, coefficients = reached[0] - likelihood, coefficients + step
            likelihood, gradient, information = reached
            if gain <= _TOLERANCE:
                break
        sizes, axes = np.linalg.eigh(information)
        covariance = (axes / np.maximum(sizes, 1e-13 * sizes.max(initial=1))) @ axes.T
        errors = np.sqrt(covariance.diagonal())
        is_finite = (errors < _RUNAWAY_ERROR) & (abs(covariance @ gradient) <= _LAST_STEP * errors)
        rank = int((~self.redundant_terms()).sum())
        return Fit(
            coefficients / self._spread, errors / self._spread, is_finite, float(likelihood), rank
        )

    def drift(self, fit: Fit, clock: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score for the finite terms' changing with the `clock`, and its covariance."""
        coefficients, kept = fit.coefficients * self._spread, np.ix_(fit.is_finite, fit.is_finite)
        clock = clock - clock[self._patients.event].mean()
        plain, crossed, squared = (self._terms(coefficients, clock**power) for power in (0, 1, 2))
        explained = crossed[2][kept] @ np.linalg.solve(plain[2][kept], crossed[2][kept])
        return crossed[1][fit.is_finite], squared[2][kept] - explained

    def _terms(
        self, coefficients: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, ...]:
        # A step that runs away overflows, and is then halved.
        with np.errstate(all="ignore"):
            parts = [
                own.terms(coefficients, 1.0 if weights is None else weights[rows[own.events]])
                for own, rows in zip(self._strata, self._rows, strict=True)
            ]
        return tuple(np.sum(part, axis=0) for part in zip(*parts, strict=True))


def likelihood_ratio(whole: Fit, null: Fit) -> tuple[float, int]:
    """The statistic and its degrees of freedom."""
    return max(2 * (whole.log_likelihood - null.log_likelihood), 0.0), whole.rank - null.rank
