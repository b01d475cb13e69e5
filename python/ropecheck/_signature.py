"""What a kernel's parameter names say about how to call it."""

import difflib
import inspect
import json
from collections.abc import Callable, Collection
from typing import Any

from . import _native
from ._errors import UsageError, unknown

# The engine's table of operands, by the parameter that asks for each.
OPERANDS: dict[str, dict[str, Any]] = json.loads(_native.parameters())
# Each parameter that brings angles, and the form that the engine knows it by.
ANGLE_FORMS = {name: row["angles"] for name, row in OPERANDS.items() if row["angles"]}
FUSED, POSITIONAL = (
    {name for name, row in OPERANDS.items() if row["family"] == family}
    for family in ("fused", "positional")
)

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
# The tensors that a packed buffer holds.
_PACKED = {"qkv": "qkv", "q_gate": "q"}


def requested(
    function: Callable[..., Any], operation: str, families: Collection[str], skip: int = 0
) -> tuple[str, ...]:
    """The parameters to fill, after the first `skip`. Others must have defaults.

    Unless a kernel is declared to be of a family, or needs a parameter of that family, an
    `eps=1e-6` or a `rank=0` is its own.
    """
    valid = [*(name for name, row in OPERANDS.items() if operation in row["operations"]), "spec"]
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    parameters = [each for each in parameters if each.kind not in _VARIADIC]
    required = {each.name for each in parameters if each.default is each.empty}
    if "fused" not in families and required <= set(valid) - FUSED:
        valid = [name for name in valid if name not in FUSED]
    if "positional" not in families and not required & POSITIONAL:
        valid = [name for name in valid if name not in POSITIONAL]
    if operation == "append" and "positions" not in required:
        valid.remove("positions")
    names = []
    for parameter in parameters:
        name = parameter.name
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise UsageError(f"parameter {name!r} is positional-only, and inputs go by name")
        if name in valid:
            names.append(name)
        elif parameter.default is parameter.empty or difflib.get_close_matches(
            name, valid, 1, 0.85
        ):
            raise unknown("parameter", name, valid)
    return tuple(names)


def tensors_of(names: Collection[str]) -> str:
    taken = {*names, *(tensor for name in names for tensor in _PACKED.get(name, ""))}
    tensors = "".join(name for name in "xqkv" if name in taken)
    if tensors not in ("x", "q", "qk", "qkv"):
        raise UsageError("the function must take x, or q and k, or q, k and v")
    return tensors.replace("x", "q")


def angle_form_of(names: Collection[str]) -> str:
    forms = {ANGLE_FORMS[name] for name in names if name in ANGLE_FORMS}
    if len(forms) > 1:
        given = ", ".join(sorted(name for name in names if name in ANGLE_FORMS))
        raise UsageError(f"the function takes its angles in more than one form: {given}")
    return forms.pop() if forms else "spec"
