"""From `mine.py:rope` or `pkg.module:rope` to the kernel."""

import importlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

from ._errors import UsageError, unknown
from ._target import DEFERS_MISTAKES, Kernel, kernel_of


def load(address: str) -> Kernel:
    """With no name after the colon, the module must have just one target."""
    source, _, name = address.rpartition(":")
    module = import_source(source)
    targets = [key for key, value in vars(module).items() if _is_target(value)]
    if name and hasattr(module, name):
        return kernel_of(getattr(module, name))
    if not targets:
        raise UsageError(f"nothing in {source} is decorated with @ropecheck.target")
    if name:
        raise unknown("target", name, targets)
    if len(targets) > 1:
        raise UsageError(f"it has several targets; add a colon and one of {', '.join(targets)}")
    return kernel_of(getattr(module, targets[0]))


def import_source(source: str) -> ModuleType:
    """`mine.py` or `pkg.module`."""
    before = DEFERS_MISTAKES.set(True)
    try:
        if source.endswith(".py"):
            return _import_file(Path(source))
        return importlib.import_module(source)
    finally:
        DEFERS_MISTAKES.reset(before)


def one_line(error: BaseException) -> str:
    """What went wrong while loading, and where in the user's code."""
    text = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
    ours = (os.path.dirname(__file__), os.path.dirname(importlib.__file__), "")
    for frame in traceback.extract_tb(error.__traceback__):
        if os.path.dirname(frame.filename) not in ours:
            return f"{text} ({os.path.basename(frame.filename)}, line {frame.lineno})"
    return text


def _is_target(value: object) -> bool:
    # Not getattr, which would wake lazy modules.
    return callable(value) and "__ropecheck__" in getattr(value, "__dict__", ())


def _import_file(path: Path) -> ModuleType:
    """As Python would import it: inside its package if it is in one, and beside its siblings."""
    if not path.is_file():
        raise UsageError("no such file")
    path = path.absolute()
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file():
        parts.insert(0, root.name)
        root = root.parent
    sys.path.insert(0, str(root))
    if len(parts) > 1:
        return importlib.import_module(".".join(parts))
    # A name that is taken, such as random.py, must not replace the module that has it.
    name = f"{path.stem}_under_test" if path.stem in sys.modules else path.stem
    found = importlib.util.spec_from_file_location(name, path)
    assert found is not None and found.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module
