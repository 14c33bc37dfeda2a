"""Every public function, class and method spells out its options, and explains each of them."""

import dataclasses
import inspect
import re
from functools import cached_property

import pytest

import multiplexwalk as mw
from multiplexwalk.omics.matrix import FeatureMatrix

# Their keywords are the user's own: the names of columns or layers, and the options of any fusion.
TAKE_ANY_KEYWORD = {"with_attributes", "with_layers", "leave_one_layer_out"}
# Users receive these and never call them, like the dataclasses that document Attributes.
MADE_FOR_THE_USER = {mw.Draft, mw.Ranking, mw.View}
INTERNAL_FIELDS = {mw.Preprocessed: {"values", "categories", "scaling"}}


def public_family():
    for module in (mw, mw.fusion, mw.survival, mw.plot, mw.datasets):
        for name in module.__all__:
            if callable(value := getattr(module, name)):
                typed = f"{module.__name__.replace('multiplexwalk', 'mw')}.{name}"
                yield pytest.param(value, True, id=typed)
                for member in members(value) if inspect.isclass(value) else ():
                    yield pytest.param(getattr(value, member), False, id=f"{typed}.{member}")


def members(cls):
    kinds = (property, cached_property, classmethod, staticmethod)
    return dict.fromkeys(
        name
        for base in cls.__mro__
        if base.__module__.startswith("multiplexwalk") and base is not FeatureMatrix
        for name, member in vars(base).items()
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, kinds))
    )


def sections_of(docstring):
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def names_in(section):
    """The names that head the entries of a section, as in `time, event` or `**options`."""
    heads = (line.partition(":")[0] for line in section.splitlines() if line[:1].strip())
    return {name for head in heads for name in re.findall(r"\w+", head)}


def faults_of(value, needs_example):
    # A class must not pass with the docstring of its base, nor with the one that dataclass makes.
    own = value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)
    if not own or own.startswith(f"{getattr(value, '__name__', '')}("):
        yield "has no docstring"
        return
    sections = sections_of(inspect.cleandoc(own))
    if needs_example and ">>> " not in sections.get("Examples", ""):
        yield "has no Examples"
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return
    if value in MADE_FOR_THE_USER:
        return
    if dataclasses.is_dataclass(value) and "Parameters" not in sections:
        fields = {field.name for field in dataclasses.fields(value) if field.name[0] != "_"}
        explained = names_in(sections.get("Attributes", "")) | INTERNAL_FIELDS.get(value, set())
        yield from (f"lacks {name} under Attributes" for name in sorted(fields - explained))
    else:
        yield from signature_faults(value, sections)


def signature_faults(value, sections):
    signature, explained = inspect.signature(value), names_in(sections.get("Parameters", ""))
    for name, parameter in signature.parameters.items():
        if name not in explained | {"self"}:
            yield f"lacks {name} under Parameters"
        if re.search(r"\bAny\b", str(parameter.annotation)):
            yield f"annotates {name} with Any"
        if parameter.kind is parameter.VAR_KEYWORD and value.__name__ not in TAKE_ANY_KEYWORD:
            yield f"hides its options in **{name}"
    for name in sorted(explained - set(signature.parameters)):
        yield f"explains {name}, which it does not take"
    returns = not inspect.isclass(value) and signature.return_annotation not in (None, "None")
    if returns and not {"Returns", "Yields"} & set(sections):
        yield "has neither Returns nor Yields"


@pytest.mark.parametrize(("value", "needs_example"), list(public_family()))
def test_a_public_name_explains_itself(value, needs_example):
    assert list(faults_of(value, needs_example)) == []
