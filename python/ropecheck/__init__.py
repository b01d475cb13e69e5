"""Checks RoPE kernels against an exact reference, with derived error bounds."""

from ._audit import audit
from ._errors import CouldNotJudge, Unsupported, UnverifiedWarning, UsageError
from ._gate import check, replay
from ._positions import Grid
from ._spec import Spec
from ._target import target
from ._values import assert_close, reference

__all__ = [
    "CouldNotJudge",
    "Grid",
    "Spec",
    "Unsupported",
    "UnverifiedWarning",
    "UsageError",
    "assert_close",
    "audit",
    "check",
    "reference",
    "replay",
    "target",
]
