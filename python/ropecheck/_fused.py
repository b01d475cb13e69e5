"""What the parameters of a fused kernel declare, and whether they fit its declarations.

The engine checks the declarations against each other. Only the parameters are checked here.
"""

from collections.abc import Collection
from typing import Any

from ._errors import UsageError

_WEIGHTS = {"q": {"q_weight", "weight"}, "k": {"k_weight"}}
_BIASES = {"q": {"q_bias", "bias"}, "k": {"k_bias"}}
_BLOCK_TABLE = {"block_table", "cache_lens"}


def declared_by(names: Collection[str], tensors: str, options: dict[str, Any]) -> dict[str, Any]:
    """The declarations that follow from a fused kernel's parameters."""
    taken = set(names)
    _check_norm(taken, tensors, options)
    _check_cache(taken, tensors, options)
    _check_rows(taken, options)
    if options.get("scale_mode") != "dynamic":
        _refuse(taken, {"q_scales", "k_scales", "v_scales"}, 'needs scale_mode="dynamic"')
    if options.get("kind") != "attention":
        _refuse(taken, {"softmax_scale"}, 'needs kind="attention"')
    if "backward" in options:
        raise UsageError("the gradient of a fused kernel is no rotation; leave out backward")
    if {"qkv", "q_gate"} <= taken:
        raise UsageError("the function takes both qkv and q_gate; it must take one")
    return {
        "norm_bias": bool(taken & (_BIASES["q"] | _BIASES["k"])),
        "cache_addressing": "block_table" if taken & _BLOCK_TABLE else "slots",
        "scales": [name for name in ("q", "k", "v", "kv") if f"{name}_scale" in taken],
        "gate": bool(taken & {"gate", "q_gate"}),
        "packed": next((name for name in ("qkv", "q_gate") if name in taken), "none"),
        "nope": [name for name in "qk" if f"{name}_nope" in taken],
        "shared_key": options.get(
            "shared_key", "k_nope" in taken or options.get("cache_layout") == "mla"
        ),
    }


def _refuse(taken: set[str], names: set[str], reason: str) -> None:
    if found := sorted(taken & names):
        raise UsageError(f"parameter {found[0]} {reason}")


def _check_norm(taken: set[str], tensors: str, options: dict[str, Any]) -> None:
    of_norm = {side: _WEIGHTS[side] | _BIASES[side] for side in "qk"}
    if "norm" not in options:
        names = of_norm["q"] | of_norm["k"] | {"eps"}
        return _refuse(taken, names, 'needs a norm; declare norm="rms", "rms_token" or "layer"')
    if "eps" not in taken and "eps" not in options:
        raise UsageError("a norm needs the parameter eps, or eps= if the kernel has it built in")
    if "k" in tensors:
        _refuse(taken, {"weight", "bias"}, "goes with x; name those of q and k apart, as q_weight")
    has_weights = options.get("norm_weight") != "none"
    has_biases = taken & (_BIASES["q"] | _BIASES["k"])
    for side, other in (("q", "k"), ("k", "q")):
        if side not in tensors or options.get("norms") == other:
            _refuse(taken, of_norm[side], f"belongs to {side}, which is not declared to be normed")
            continue
        if not has_weights:
            _refuse(taken, _WEIGHTS[side], 'does not go with norm_weight="none"')
        elif not taken & _WEIGHTS[side]:
            raise UsageError(
                f"the norm of {side} needs the parameter {side}_weight; if it has no weight, "
                f'declare norm_weight="none", and if {side} is not normed, norms="{other}"'
            )
        if has_biases and not taken & _BIASES[side]:
            raise UsageError(
                f"the norm of {other} takes a bias, so that of {side} needs {side}_bias"
            )


def _check_cache(taken: set[str], tensors: str, options: dict[str, Any]) -> None:
    if "cache_layout" not in options:
        mend = 'needs a cache; declare cache_layout="nhd", or the layout that it has'
        return _refuse(taken, {"k_cache", "v_cache", "slots"} | _BLOCK_TABLE, mend)
    if options.get("framework") in ("jax", "mlx"):
        raise UsageError('a cache is written in place, which needs framework "numpy" or "torch"')
    if "v" not in tensors:
        _refuse(taken, {"v_cache", "v_scales"}, "needs the parameter v")
    for tensor in "kv" if "v" in tensors else "k":
        if f"{tensor}_cache" not in taken:
            raise UsageError(f"cache_layout needs the parameter {tensor}_cache")
        has_eight_bits = {"e4m3", "e5m2"} & set(options.get("cache_dtypes", ()))
        if (
            options.get("scale_mode") == "dynamic"
            and has_eight_bits
            and f"{tensor}_scales" not in taken
        ):
            raise UsageError(f"a cache with dynamic scales needs the parameter {tensor}_scales")
    if taken & ({"slots"} | _BLOCK_TABLE) not in ({"slots"}, _BLOCK_TABLE):
        raise UsageError(
            "cache_layout needs the parameter slots, or else block_table and cache_lens"
        )


def _check_rows(taken: set[str], options: dict[str, Any]) -> None:
    goes_by_rows = options.get("kind") == "attention" or "block_table" in taken
    knows_rows = (
        options.get("layout") != "thd" or "cu_seqlens" in taken or options.get("max_batch") == 1
    )
    if goes_by_rows and not knows_rows:
        raise UsageError(
            'under layout="thd", attention and a block table need cu_seqlens, or max_batch=1'
        )
