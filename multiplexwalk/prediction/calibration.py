"""Turning the layers' log likelihoods into probabilities that came true on held-out patients."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def combined(likelihoods: np.ndarray, is_used: np.ndarray, redundancy: float) -> np.ndarray:
    """The sum over a patient's m layers, over m to the power of how far they repeat each other.

    `likelihoods` is layers by patients by subtypes, and `is_used` layers by patients.
    """
    return likelihoods.sum(axis=0) / np.maximum(is_used.sum(axis=0), 1)[:, None] ** redundancy


def sharpness(likelihoods: np.ndarray, codes: np.ndarray, priors: np.ndarray) -> float:
    return float(np.exp(_best(lambda log: np.exp(log) * likelihoods, (-9, 0), codes, priors)))


def redundancy(
    likelihoods: np.ndarray, is_used: np.ndarray, codes: np.ndarray, priors: np.ndarray
) -> float:
    return _best(lambda power: combined(likelihoods, is_used, power), (0, 1), codes, priors)


def _best(
    likelihoods: Callable[[float], np.ndarray],
    bounds: tuple[float, float],
    codes: np.ndarray,
    priors: np.ndarray,
) -> float:
    """The setting with the least log loss. As in Platt's scaling, no label is taken as certain."""
    doubt = 1 / (len(codes) + 2)
    targets = (1 - doubt) * np.eye(len(priors))[codes] + doubt / len(priors)

    def loss(setting: float) -> float:
        return -(targets * log_softmax(likelihoods(setting) + np.log(priors), axis=1)).sum()

    return float(minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-3}).x)
