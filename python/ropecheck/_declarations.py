"""The keywords of `@ropecheck.target`. The manual's table is made from their docstrings.

The first value that a docstring names is the default, and a bool is false unless it says otherwise.
"""

from collections.abc import Sequence
from typing import TypedDict

from ._spec import Spec


class RotationDeclarations(TypedDict, total=False):
    """Any kernel"""

    pairing: str | Sequence[str]
    """Required, unless `spec` is given: `half`, `interleaved`, `interleaved_to_half` or
    `half_per_axis`."""
    framework: str
    """`numpy`, `torch`, `jax` or `mlx`."""
    dtypes: str | Sequence[str]
    """`f32`, `f64`, `f16` or `bf16`."""
    precision: str
    """`framework`, or another precision. JAX on a CPU needs `flush=true`."""
    schedules: str | Sequence[str]
    """`default`, or the names of other schedules."""
    window: str | Sequence[str]
    """`front` or `tail`: which `rotary_dim` channels of a head are rotated."""
    sign: str | Sequence[str]
    """`forward`, or `reversed` for a kernel that turns by the negative angle."""
    axes: str | Sequence[str]
    """`single`, `chunked`, `interleaved`, `axial`, `axial_alternating`, `split` or `mapped`."""
    axis_counts: int | Sequence[int]
    """3, or others from 2 to 4: the axes of chunked, split and mapped specs."""
    partial: bool
    """Whether `rotary_dim` may be below `head_dim`."""
    head_dims: Sequence[int]
    """By default, every even size to 512."""
    rotary_dims: Sequence[int]
    """By default, any that `partial` allows."""
    spec: Spec
    """For a kernel that is fixed to one model. It sets the pairing and the sizes, and with a
    context the highest position."""
    min_position: int
    """0 by default, and at least -2^31."""
    max_position: int
    """131071 by default, and below 2^31."""
    positions: str
    """`per_row`, or `shared` if all rows must have the same ones."""
    coordinates: str
    """`whole`, or `real` if positions are floats."""
    layout: str
    """`bshd` (batch, sequence, heads, channels), `bhsd` or `sbhd`; `thd` for packed sequences of
    different lengths, some of them 0; `bsd` for one head with no axis."""
    strides: str
    """`any`, under which positions may be strided too; `unit_last`; `dense`."""
    alignment: int
    """1 by default. Buffers start on so many bytes, and padding is a multiple of them."""
    in_place: str
    """`never`; `always` leaves the result in the input; under `may`, `out` may be the input or,
    without `out`, the input may be overwritten."""
    table_dtype: str | Sequence[str]
    """The type of cos and sin. By default the data's, and for angles at least f32."""
    table_layout: str
    """`split` has an entry for each plane; `concat` has cos then sin; `doubled` and `full` have one
    for each rotated channel."""
    table_heads: bool
    """Whether cos and sin have the axes of q, and differ by head. k then has as many heads as q."""
    output_dtypes: str | Sequence[str]
    """`data`, which is the input's type; any of `dtypes`; OCP's `e4m3` or `e5m2`."""
    converts: str
    """`qk` or `k`: the results that get those types. V is never converted."""
    gain: str
    """`applied`, or `elsewhere` if the model folds YaRN's or LongRoPE's gain into the softmax, so
    that the kernel must leave it out."""
    validates: bool
    """Whether the kernel refuses invalid calls."""
    device: str
    """`cpu`, or `cuda`, which in Python needs torch."""
    backward: str
    """`autograd` tests the framework's own gradient as the inverse."""
    compiles: bool
    """Whether each new shape costs a compilation. It is true by default for JAX, `torch.compile`
    and Triton."""
    built_once: bool
    """Whether a class is slow to build. 32 cases then share a spec and an instance."""
    empty: str
    """For a call with no rows or tokens. Under `may_refuse` an error is only noted, while a crash,
    hang or stray access is a finding. `required` makes the error one too, and under `never` no such
    call is sent."""
    max_batch: int
    """The most rows in a call; under `thd`, sequences."""
    max_tokens: int
    """The most tokens in a row or an append; under `thd`, in the whole call."""
    max_heads: int
    """The most heads of q."""
    token_multiple: int
    """Every count of tokens is a multiple of it."""


class FusedDeclarations(TypedDict, total=False):
    """Fused kernels"""

    norm: str | None
    """`None`; `rms` of each head; `rms_token` of all the heads of a token, for q and for k; `layer`
    for a LayerNorm of each head."""
    norm_weight: str
    """`w`, `1+w` or `none`."""
    norm_order: str
    """`before` or `after` the rotation."""
    norms: str
    """`qk`, `q` or `k`: which are normed."""
    f32_weights: bool
    """Whether weights are f32, and not of the data's type."""
    eps: float
    """For a kernel that has it built in. Otherwise it varies from 1e-12 to 1e-2."""
    cache_layout: str | None
    """`None`, or the shape of a paged cache: `nhd`, `hnd`, `flat`, `tiled`, `shuffled` or `mla`."""
    padding_slots: str | None
    """`None` if no slot is -1. Such a slot skips the cache alone under `skip_write`, k's result too
    under `skip_k`, and q's too under `skip_token`. A skipped result may hold anything."""
    returns: str
    """`qk`; `q` if k exists only in the cache; `nothing` if `x` does."""
    block_sizes: Sequence[int]
    """By default any, and not only powers of two."""
    cache_dtypes: str | Sequence[str]
    """`data`; any other dtype; `e4m3` (`float8_e4m3fn`) or `e5m2`."""
    scale_mode: str
    """`multiply`, `divide`, or `dynamic` if the kernel picks its scales."""
    scale_group: int
    """The channels that share a dynamic scale; by default a head."""
    scale_power_of_two: bool
    """Whether a dynamic scale is raised to a power of two."""
    scale_floor: float
    """A group's largest magnitude may be raised to anything up to this, 1e-4 by default."""
    nope_outputs: str
    """Where MLA's unrotated parts go: `joined` with the rotated ones, `separate`, or `none` if only
    into a cache."""
    shared_key: bool
    """Whether k has one head, on an axis of its own. It has by default with `k_nope` or an `mla`
    cache."""
    kind: str
    """`rotation` or `attention`."""


class PositionalDeclarations(TypedDict, total=False):
    """Grids, shards and caches"""

    position_form: str
    """`implied` for a packed kernel that is told no positions, and counts each sequence from 0."""
    sharding: str
    """`zigzag` or `contiguous`, with the parameters `rank` and `ranks`."""
    grid_coordinates: str
    """`index`, `centred`, `normalised`, `linspace`, `stretched` or `cropped`."""
    grid_scale: float
    """Multiplies every coordinate."""
    prefix_tokens: int
    """So many tokens come before the cells, and are not rotated."""
    grid_text: bool
    """Whether tokens after the cells are text. On every axis they count on from one past the
    largest coordinate of the height or width."""
    sliding_window: int
    """A cache's `append` returns the new tokens, and this less 1 before them, padding included.
    Positions go on counting."""


class Declarations(RotationDeclarations, FusedDeclarations, PositionalDeclarations, total=False):
    pass
