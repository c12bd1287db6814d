"""Runs the `mansard` command from this folder, uninstalled and whatever its name: `python -I launch.py doctor`.

The plugin starts the engine this way, so the engine's environment needs only the dependencies.
"""

import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

# A process that training spawns, as on Windows, runs this file under the second name.
if __name__ in ("__main__", "__mp_main__"):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"The engine needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    entry = str(Path(__file__).resolve().parent.parent / "__init__.py")
    loader = SourceFileLoader("mansard", entry)
    sys.modules["mansard"] = module_from_spec(spec_from_file_location("mansard", entry, loader=loader))  # type: ignore[arg-type]
    loader.exec_module(sys.modules["mansard"])
if __name__ == "__main__":
    import_module("mansard.cli.main").main()
