"""What a kernel's parameters declare about where its tokens are."""

from collections.abc import Collection
from typing import Any

from ._errors import UsageError


def declared_by_a_cache(names: Collection[str], angles: str) -> dict[str, Any]:
    return {
        "given_positions": "positions" in names or angles == "cos_sin",
        "left_padding": "left_padding" in names,
    }


def declared_by(names: Collection[str], angles: str, options: dict[str, Any]) -> dict[str, Any]:
    """For a function or class that rotates."""
    taken = set(names)
    if bool(taken & {"rank", "ranks"}) != ("sharding" in options) or (
        "sharding" in options and not {"rank", "ranks"} <= taken
    ):
        raise UsageError('rank, ranks and sharding="zigzag" or "contiguous" go together')
    if "grid" in taken:
        options.setdefault("grid_coordinates", "stretched" if "grid_box" in taken else "index")
    elif options.keys() & {"grid_coordinates", "grid_scale", "prefix_tokens", "grid_text"}:
        raise UsageError("the declaration is of a grid, and the function does not take `grid`")
    if ("grid_box" in taken) != (options.get("grid_coordinates") in ("stretched", "cropped")):
        raise UsageError('grid_box goes with grid_coordinates="stretched" or "cropped"')
    return {
        "position_form": _position_form(taken, angles, options),
        "padded_sequences": "cu_seqlens_padded" in taken,
    }


def _position_form(taken: set[str], angles: str, options: dict[str, Any]) -> str:
    if {"positions", "offset"} <= taken:
        raise UsageError("the function takes both positions and offset; it must take one")
    if taken & {"positions", "offset"}:
        form = "offsets" if "offset" in taken else "ids"
    elif angles == "cos_sin" and not options.keys() & {"position_form", "grid_coordinates"}:
        form = "ids"
    elif taken & {"cu_seqlens", "cu_seqlens_padded", "rank", "grid"} or "position_form" in options:
        form = "implied"
    else:
        raise UsageError(
            "the function must take positions or offset, or else cos and sin, a grid or "
            "cu_seqlens; "
            'if it counts from 0 by itself, declare position_form="implied"'
        )
    if options.get("position_form", form) != form:
        raise UsageError(f'by its parameters, the function has position_form="{form}"')
    return form
