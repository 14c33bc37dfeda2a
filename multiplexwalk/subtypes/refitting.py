"""Fusing and clustering variants of a cohort, which is how its subtypes are put to the test."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.numerics.sparse import as_dense
from multiplexwalk.omics.prepared import Prepared
from multiplexwalk.omics.preprocessing import Preprocessed


def without_layers(options: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Take `names` out of the options that are given by layer, such as `layer_weights`."""
    return {
        option: {k: v for k, v in given.items() if k not in names}
        if hasattr(given, "items")
        else given
        for option, given in options.items()
    }


def found_codes(samples: pd.Index, found: pd.Series) -> np.ndarray:
    """For each sample, its cluster in `found` counted from 0, or -1 if it has none."""
    return found.reindex(samples, fill_value=0).to_numpy() - 1


def working_table(data: Prepared, samples: pd.Index) -> Prepared:
    """Those of `samples` that a layer has, in that order, as a dense table of bounded width.

    A wide table is turned so that it fits in fewer columns, with the same distances between
    samples. Each later fusion then costs the same whatever the width.
    """
    drawn = data.select(samples)
    if not isinstance(data, Preprocessed):
        return drawn
    if data.shape[1] <= 2 * len(drawn) or data.data_type == "binary" or not len(drawn):
        return replace(drawn, values=as_dense(drawn.values))
    squares, directions = np.linalg.eigh(as_dense(drawn.values @ drawn.values.T))
    values = directions * np.sqrt(np.maximum(squares, 0))
    return replace(drawn, values=values, features=pd.RangeIndex(len(drawn)))
