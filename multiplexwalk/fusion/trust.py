"""How far each layer is believed, and how much of the walk it gets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import preview
from multiplexwalk.graphs.agreement import LayerSpectrum, pair_table, shape_overlaps
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.network import node_noun
from multiplexwalk.numerics.scaling import ramp
from multiplexwalk.runtime.remarks import warn

# Between these z-scores, a layer's best agreement goes from chance to certain.
_CHANCE_Z, _CERTAIN_Z = 3.0, 5.0
# With fewer shared edges than this to be expected by chance, a pair of layers cannot be judged.
_MIN_EXPECTED = 8
# A trusted layer weighs at least this share of the heaviest.
_LEAST_SHARE = 1 / 3
# A table with less of its variance above the noise than this weighs less, in proportion.
_CLEAR_SIGNAL = 0.25
# Samples that share a few yeses are less surely alike than those that share measured values.
_BINARY_SHARE = 0.5
# Between these sizes of the first component, beside that of noise, structure becomes certain.
_STRUCTURE = (1.0, 1.1)


def trusts_and_weights(multiplex: Multiplex, spectra: Mapping[str, LayerSpectrum]) -> np.ndarray:
    """A layer counts if it has structure or agrees with another, and more the more it agrees."""
    names = _originals(spectra)
    originals = {name: spectra[name] for name in names}
    pairs, best = pair_table(originals), np.full(len(names), np.nan)
    z = np.where(pairs["expected"] >= _MIN_EXPECTED, np.fmax(pairs["z"], pairs["broad_z"]), np.nan)
    for end in np.triu_indices(len(names), 1):
        np.fmax.at(best, end, z)
    overlap = shape_overlaps(list(originals.values())).sum(
        axis=1, where=~np.eye(len(names), dtype=bool)
    )
    agrees = ramp(np.nan_to_num(best), _CHANCE_Z, _CERTAIN_Z)
    # A layer that was not built from a table has no test of its structure, and is trusted.
    structure = np.array([multiplex[name].info.get("structure", np.inf) for name in names])
    trust = np.maximum(agrees, ramp(structure, *_STRUCTURE))
    trust += 1 - trust.max()
    merit = (overlap + 1e-9) * [_clarity(multiplex[name].info) for name in names]
    weights = trust * np.clip(merit / (merit * trust).max(), _LEAST_SHARE, 1)
    if len(noise := names[trust == 0]):
        warn(
            f"{preview(noise, 10)}: no structure, and no agreement with another layer, beyond "
            "chance; left out of the fusion. Set layer_weights to decide yourself."
        )
    if len(alone := names[(trust > 0) & (best <= _CHANCE_Z)]):
        warn(
            f"{preview(alone, 10)}: no agreement with any other layer beyond chance; kept in the "
            "fusion. It may be noise or see something that the others do not, or its "
            f"{node_noun(multiplex)} ids may be shuffled."
        )
    both = pd.DataFrame({"trust": trust, "weight": weights / weights.sum()}, names)
    return both.reindex(list(multiplex), fill_value=0).to_numpy().T


def _clarity(info: Mapping[str, Any]) -> float:
    signal = np.clip(info.get("signal", 1) / _CLEAR_SIGNAL, 0.01, 1)
    return float(signal * (_BINARY_SHARE if info.get("data_type") == "binary" else 1))


def _originals(spectra: Mapping[str, LayerSpectrum]) -> pd.Index:
    """The layers that are not a copy of an earlier one, which would count its evidence twice."""
    names: list[str] = []
    for name, spectrum in spectra.items():
        alike = (other for other in names if spectra[other].links.nnz == spectrum.links.nnz)
        twin = next((t for t in alike if not (spectra[t].links != spectrum.links).nnz), None)
        if twin is None:
            names.append(name)
        else:
            warn(f"layer {name!r} is a copy of {twin!r}, so only one of them counts.")
    return pd.Index(names)
