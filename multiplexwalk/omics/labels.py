"""Matching what is known of samples to their subtypes, by name."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview, require_unique
from multiplexwalk.errors import InputError
from multiplexwalk.names import is_among


class HasLabels(Protocol):
    """A result with a label for each sample, such as `Subtypes`."""

    @property
    def labels(self) -> pd.Series | None: ...


# A value for each sample: matched by id in a Series or a mapping, and otherwise by position.
Column: TypeAlias = pd.Series | Mapping[Hashable, object] | Sequence[object] | np.ndarray
Labels: TypeAlias = Column | HasLabels


def named_labels(
    labels: Labels, what: str = "subtypes", samples: pd.Index | None = None
) -> pd.Series:
    """The labels that are present, by sample. A `Subtypes` stands for its labels.

    A plain list is in the order of `samples`.
    """
    if samples is not None and isinstance(labels, list | tuple | np.ndarray | pd.Categorical):
        if np.shape(labels) != samples.shape:
            raise InputError(
                f"there are {counted(len(labels), 'label')} for {counted(len(samples), 'sample')}. "
                "Give one for each, or a Series indexed by sample."
            )
        labels = pd.Series(labels, samples)
    labels = getattr(labels, "labels", labels) if not isinstance(labels, pd.Series) else labels
    if isinstance(labels, pd.DataFrame):
        raise InputError(
            f"the {what} must be one column; found a table of {preview(labels.columns)}. Pick one."
        )
    series = labels if isinstance(labels, pd.Series) else pd.Series(labels)
    require_unique(series.index, f"the sample ids of the {what}")
    return series.dropna() if series.hasnans else series


def matched[Indexed: (pd.Series, pd.DataFrame)](
    values: Indexed, samples: pd.Index, what: str
) -> Indexed:
    """Put a Series or DataFrame in the order of `samples`, with gaps for those that it lacks."""
    require_unique(values.index, f"the sample ids of the {what}")
    if len(samples) and samples.equals(values.index):
        return values
    if not is_among(samples, values.index).any():
        raise InputError(
            f"the {what} and the subtypes have no sample ids in common: the {what} has "
            f"{preview(values.index, 3) or 'none'}, the subtypes have "
            f"{preview(samples, 3) or 'none'}. Index both by sample id."
        )
    return values.reindex(samples)


def in_order(values: pd.Series | pd.Index | np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Code the values 0, 1, ... by their sorted order, with -1 for a gap, and list them."""
    codes, levels = pd.factorize(values, sort=True)
    return codes, pd.Index(levels.tolist(), tupleize_cols=False)
