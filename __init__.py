"""Mansard: vector roofs from imagery, and windows from street photos.

This folder is both the QGIS plugin and the Python package. Importing it loads neither qgis nor torch:
each name below is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .engine.errors import InputError as InputError
    from .engine.facades.job import export_windows as export_windows
    from .engine.facades.job import extract_windows as extract_windows
    from .engine.facades.tally import Tally as Tally
    from .engine.roofs.job import vectorize_roofs as vectorize_roofs
    from .engine.roofs.progress import Progress as Progress

_HOMES = {
    "InputError": ".engine.errors",
    "Progress": ".engine.roofs.progress",
    "vectorize_roofs": ".engine.roofs.job",
    "Tally": ".engine.facades.tally",
    "extract_windows": ".engine.facades.job",
    "export_windows": ".engine.facades.job",
}


def classFactory(iface: Any) -> Any:
    """Called by QGIS."""
    from .plugin.main import MansardPlugin

    return MansardPlugin(iface)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
