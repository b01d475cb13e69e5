"""The decorator, and the declaration that it makes for the engine."""

from __future__ import annotations

import ctypes
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import _fused, _native, _positional, _signature
from ._compilers import compiles
from ._declarations import Declarations, FusedDeclarations, PositionalDeclarations
from ._errors import UsageError, unknown
from ._frameworks import FRAMEWORKS
from ._spec import Spec, fields_of

if TYPE_CHECKING:
    from typing import Unpack

Decorated = TypeVar("Decorated", bound=Callable[..., Any])
# While the command imports a file, a wrong declaration is kept until its own target is asked for.
DEFERS_MISTAKES = ContextVar("DEFERS_MISTAKES", default=False)
_LISTS = (
    *("pairing", "schedules", "window", "sign", "axes", "axis_counts", "head_dims", "rotary_dims"),
    *("dtypes", "table_dtype", "output_dtypes", "cache_dtypes", "block_sizes"),
)
_FAMILIES = {
    "fused": FusedDeclarations.__annotations__.keys(),
    "positional": PositionalDeclarations.__annotations__.keys(),
}


@dataclass(frozen=True)
class Kernel:
    """A decorated function or class, with all that is needed to call it."""

    code: Callable[..., Any]
    parameters: dict[str, tuple[str, ...]]  # For each operation that it has.
    declaration: dict[str, Any]  # As the engine reads it, which also checks the values.
    framework: str
    context_length: int
    f32_frequencies: bool
    works_in_place: bool  # Its result is what it leaves in its inputs.
    families: frozenset[str]  # Of the parameters that it may have, besides the common ones.

    def method_for(self, operation: str) -> str:
        return "attend" if operation == "append" and "kind" in self.declaration else operation


def target(
    *misplaced: object, **declarations: Unpack[Declarations]
) -> Callable[[Decorated], Decorated]:
    """Declares what a RoPE function or class supports; `pairing` is required.

    The function asks for its inputs by parameter name, and stays callable. docs/python.md lists
    the names and the declarations.
    """
    if misplaced:  # Written without parentheses.
        return cast(Callable[[Decorated], Decorated], _marked(misplaced[0], {}))
    if not DEFERS_MISTAKES.get():
        _require_known(declarations)
    return functools.partial(_marked, declarations=declarations)


def _require_known(declarations: Mapping[str, object]) -> None:
    for name in declarations:
        if name not in Declarations.__annotations__:
            raise unknown("declaration", name, Declarations.__annotations__)
    if not {"pairing", "spec"} & declarations.keys():
        raise UsageError('declare the pairing: @ropecheck.target(pairing="half") or "interleaved"')


def _marked(code: Any, declarations: Mapping[str, object]) -> Any:
    mark: Kernel | UsageError
    try:
        _require_known(declarations)
        mark = _describe(code, dict(declarations))
    except UsageError as mistake:
        if not DEFERS_MISTAKES.get() or not callable(code):
            raise
        mark = UsageError(f"{getattr(code, '__name__', 'a target')} is wrongly declared: {mistake}")
    marked = code
    if not inspect.isclass(code):
        # A wrapper, so that one function can be declared in several ways.
        marked = functools.wraps(code, updated=())(lambda *args, **kwargs: code(*args, **kwargs))
    marked.__ropecheck__ = mark
    return marked


def kernel_of(code: object) -> Kernel:
    kernel = getattr(code, "__ropecheck__", None)
    if isinstance(kernel, UsageError):
        raise kernel
    if not isinstance(kernel, Kernel):
        raise UsageError(
            f"{getattr(code, '__name__', code)} is not decorated with @ropecheck.target"
        )
    # A subclass inherits the declaration, but must be the one that is run.
    if inspect.isclass(code) and kernel.code is not code:
        return replace(kernel, code=code, parameters=_parameters_of(code, kernel.families))
    return kernel


def _parameters_of(code: Any, families: frozenset[str]) -> dict[str, tuple[str, ...]]:
    if not inspect.isclass(code):
        is_module = not inspect.isroutine(code) and hasattr(code, "forward")
        return {
            "rotate": _signature.requested(code.forward if is_module else code, "rotate", families)
        }
    parameters = {"create": _signature.requested(code.__init__, "create", families, skip=1)}
    attends = "fused" in families and hasattr(code, "attend")
    if attends or hasattr(code, "append"):
        methods = {name: getattr(code, name, None) for name in ("append", "truncate", "shift")}
        # Any other method of that name is the class's own affair.
        evict = getattr(code, "evict", None)
        if callable(evict) and {"keep", "count"} <= inspect.signature(evict).parameters.keys():
            methods["evict"] = evict
        if attends:
            methods["append"] = code.attend
    else:
        # A torch module's __call__ passes everything on to forward.
        methods = {
            "rotate": getattr(code, "forward", None)
            or inspect.getattr_static(code, "__call__", None)
        }
        if not inspect.isfunction(methods["rotate"]):
            raise UsageError(f"class {code.__name__} needs __call__, forward, append or attend")
    for operation, method in methods.items():
        if method is not None:
            parameters[operation] = _signature.requested(method, operation, families, skip=1)
    return parameters


def _take_choice(options: dict[str, Any], name: str, valid: Sequence[str]) -> str:
    value: str = options.pop(name, valid[0])
    if value not in valid:
        raise unknown(name, value, valid)
    return value


def _from_signature(
    parameters: dict[str, tuple[str, ...]], options: dict[str, Any]
) -> dict[str, Any]:
    cache = "append" in parameters
    names = parameters["append" if cache else "rotate"]
    everywhere = {name for each in parameters.values() for name in each}
    angles = _signature.angle_form_of(everywhere)
    if angles == "spec" and "spec" not in everywhere and "spec" not in options:
        raise UsageError(
            "the function must take spec, frequencies or a table, or be declared with spec="
        )
    if "cu_seqlens" in names and options.get("layout") != "thd":
        raise UsageError('cu_seqlens needs layout="thd"')
    if "table" in everywhere and options.setdefault("table_layout", "concat") != "concat":
        raise UsageError('`table` holds cos then sin, so its table_layout is "concat"')
    return {
        "tensors": _signature.tensors_of(names),
        "angles": angles,
        **(
            _positional.declared_by_a_cache(names, angles)
            if cache
            else _positional.declared_by(names, angles, options)
        ),
        "inverse": "inverse" in names or "backward" in options,
        "sees_spec": "spec" in everywhere,
        "cache": cache,
        "truncates": "truncate" in parameters,
        "shifts": "shift" in parameters,
        "evicts": "evict" in parameters,
    }


def _take_fixed_spec(options: dict[str, Any]) -> int:
    """Returns the context length that specs are given."""
    spec = options.get("spec")
    if spec is None:
        highest = options.get("max_position", 131071)
        if not hasattr(highest, "__index__"):
            raise UsageError(f"max_position is {highest!r}; it must be an integer")
        return int(highest) + 1
    if not isinstance(spec, Spec):
        raise UsageError("spec= must be a ropecheck.Spec")
    options["spec"] = fields_of(spec)
    options.setdefault("pairing", [spec.pairing])
    if "max_position_embeddings" in options["spec"]:
        # The engine keeps to the context, which a schedule may extend.
        options.setdefault("max_position", 2**31 - 1)
    return spec.max_position_embeddings


def _settle_kind(code: Any, options: dict[str, Any]) -> None:
    """Leaves `kind` among the options only for attention."""
    has_no_other_use = not any(name in dir(code) for name in ("append", "forward", "__call__"))
    if inspect.isclass(code) and hasattr(code, "attend") and has_no_other_use:
        options.setdefault("kind", "attention")
    if _take_choice(options, "kind", ["rotation", "attention"]) == "attention":
        options["kind"] = "attention"
        if hasattr(code, "append") and not hasattr(code, "attend"):
            raise UsageError(
                'under kind="attention", a class with a cache needs attend, not append'
            )


def _describe(code: Any, options: dict[str, Any]) -> Kernel:
    for name in FusedDeclarations.__annotations__:
        if options.get(name, "") is None:
            del options[name]
    for name in _LISTS:
        if name in options:
            value = options[name]
            options[name] = [value] if isinstance(value, str | int) else list(value)
    _settle_kind(code, options)
    families = frozenset(name for name, keys in _FAMILIES.items() if options.keys() & keys)
    parameters = _parameters_of(code, families)
    derived = _from_signature(parameters, options)
    names = parameters["append" if derived["cache"] else "rotate"]
    if "fused" in families or _signature.FUSED.intersection(names):
        derived |= _fused.declared_by(names, derived["tensors"], options)
    framework = _take_choice(options, "framework", list(FRAMEWORKS))
    if "backward" in options:
        _take_choice(options, "backward", ["autograd"])
        if framework == "numpy" or {"inverse", "out"} & set(parameters.get("rotate", ())):
            raise UsageError(
                'backward="autograd" needs torch, jax or mlx, and no inverse or out parameter'
            )
        derived["autograd"] = True
    if options.get("device") == "cuda" and framework != "torch":
        raise UsageError('device="cuda" needs framework="torch"')
    if framework == "mlx" and "output_dtypes" in options:
        raise UsageError('output_dtypes needs framework "numpy", "torch" or "jax"')
    if framework == "jax":
        derived["index_bits"] = 32  # JAX has no int64 unless it is switched on.
    options.setdefault("compiles", compiles(code, framework))

    # Without `out`, a caller cannot choose, so "may" means that the inputs may be overwritten.
    in_place = options.get("in_place")
    if in_place == "may" and "out" not in parameters.get("rotate", ()):
        options["in_place"] = "always"
    context_length = _take_fixed_spec(options)
    f32_angles = ctypes.c_bool()
    _native.has_f32_angles(str(options.get("precision", "framework")).encode(), f32_angles)
    return Kernel(
        code=code,
        parameters=parameters,
        declaration=options | derived,
        framework=framework,
        context_length=context_length,
        f32_frequencies=f32_angles.value,
        works_in_place=in_place == "always",
        families=families,
    )
