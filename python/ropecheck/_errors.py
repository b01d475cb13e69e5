import difflib
from collections.abc import Iterable

EMULATE = "Triton kernels can be checked without one, with --emulate or emulate=True"


class Unsupported(Exception):
    """Raised by a kernel to decline a valid call. Declined cases are counted and named."""


class UsageError(ValueError):
    """A declaration, signature or argument cannot be used."""


class CouldNotJudge(RuntimeError):
    """Neither a pass nor a finding: what the command reports with exit status 2."""


class UnverifiedWarning(UserWarning):
    """A comparison showed no rotation, or had positions that the bound cannot tell apart."""


def unknown(what: str, name: object, valid: Iterable[str]) -> UsageError:
    choices = list(valid)
    guess = "".join(f". Is it {each}?" for each in difflib.get_close_matches(str(name), choices, 1))
    return UsageError(f"unknown {what} {name!r}; choose from {', '.join(choices)}{guess}")
