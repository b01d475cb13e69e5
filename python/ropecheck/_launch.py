"""The script that the engine runs. It loads the package beside it, installed or not."""

import importlib
import importlib.util
import os
import sys


def launch(address: str, *flags: str) -> None:
    # Several workers share the cores, so idle threads must not spin.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # Or each worker of a JAX kernel would take most of the device's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    found = importlib.util.spec_from_file_location(
        "ropecheck", os.path.join(os.path.dirname(__file__), "__init__.py")
    )
    assert found is not None and found.loader is not None
    package = sys.modules["ropecheck"] = importlib.util.module_from_spec(found)
    try:
        found.loader.exec_module(package)
    except ModuleNotFoundError as error:
        sys.exit(f"{sys.executable} has no {error.name}; install it, or set ROPECHECK_PYTHON")
    is_a_helper = address.startswith("--")
    worker = importlib.import_module("ropecheck._helper" if is_a_helper else "ropecheck._worker")
    if is_a_helper:
        # The working folder may be a model's, whose Python files are not to be run.
        worker.main(address)
        return
    # Only now, so that the user's files cannot stand in for what the package imports.
    sys.path.insert(0, os.getcwd())
    worker.main(address, emulate="--emulate" in flags)


if __name__ == "__main__":
    launch(*sys.argv[1:])
