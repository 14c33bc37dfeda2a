"""A model's fields in a `.mwz` archive."""

from dataclasses import fields
from typing import IO, Any

import pandas as pd

from multiplexwalk.checks import quoted
from multiplexwalk.errors import InputError
from multiplexwalk.formats import archive, exact
from multiplexwalk.formats.cells import split_name
from multiplexwalk.numerics.discriminant import Discriminant
from multiplexwalk.prediction.layer_model import LayerModel
from multiplexwalk.prediction.units import Units
from multiplexwalk.runtime.staging import PathLike

# Raise this when a change would make an older release misread a file, and keep reading the old.
_VERSION = 1
_SERIES = ("sizes", "accuracy", "risks")
_INDEXES = ("features", "categorical")


def write(model: dict[str, Any], path: PathLike) -> None:
    if split_name(path)[1] != ".mwz":
        raise InputError(f"the name of a model's file must end in .mwz; found {quoted(str(path))}.")
    series = {
        name: None if own is None else [archive.packed(own.index), archive.packed(own)]
        for name in _SERIES
        for own in [model[name]]
    }
    layers = [_packed_layer(name, layer) for name, layer in model["_layers"].items()]
    document = series | {"redundancy": model["_redundancy"], "layers": layers}
    archive.write(path, "model", _VERSION, document)


def _packed_layer(name: str, layer: LayerModel) -> dict[str, Any]:
    units = {field.name: getattr(layer.units, field.name) for field in fields(Units)}
    units |= {key: archive.packed(units[key]) for key in _INDEXES}
    parts = {
        "name": exact.to_json(name),
        "units": units,
        "discriminant": layer.discriminant._asdict(),
    }
    return vars(layer) | parts


def read(stream: IO[bytes]) -> dict[str, Any]:
    document = archive.read(stream, "model", _VERSION)
    model: dict[str, Any] = {name: document[name] and _series(*document[name]) for name in _SERIES}
    layers = {
        exact.from_json(own.pop("name")): _layer(own, len(model["sizes"]))
        for own in document["layers"]
    }
    return model | {"_layers": layers, "_redundancy": float(document["redundancy"])}


def _series(index: dict[str, Any], values: dict[str, Any]) -> pd.Series:
    return archive.unpacked(values).set_axis(exact.index_of(archive.unpacked(index)))


def _layer(about: dict[str, Any], n_subtypes: int) -> LayerModel:
    names = {key: exact.index_of(archive.unpacked(about["units"][key])) for key in _INDEXES}
    units, discriminant = Units(**about["units"] | names), Discriminant(**about["discriminant"])
    by_feature = [units.means, units.spreads, discriminant.centres.T, *discriminant[1:]]
    widths = {len(own) for own in by_feature}
    if widths != {len(units.features)} or len(discriminant.centres) != n_subtypes:
        raise ValueError("its arrays do not go together")
    parts: dict[str, Any] = about | {"units": units, "discriminant": discriminant}
    return LayerModel(**parts)
