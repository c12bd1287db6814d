"""Mansard: vector roofs from imagery, and windows from street photos.

This folder is both the QGIS plugin and the Python package. Importing it loads neither qgis nor torch:
each name below is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "Comparison",
    "Export",
    "InputError",
    "Progress",
    "Tally",
    "compare_roofs",
    "export_roofs",
    "export_windows",
    "extract_windows",
    "measure_roofs",
    "vectorize_roofs",
]

_HOMES = {
    "measure_roofs": ".engine.roofs.editing.measuring",
    "Comparison": ".engine.roofs.changes.summary",
    "Export": ".engine.roofs.export.api",
    "compare_roofs": ".engine.roofs.changes.api",
    "export_roofs": ".engine.roofs.export.api",
    "InputError": ".engine.errors",
    "Progress": ".engine.roofs.progress",
    "Tally": ".engine.facades.progress",
    "export_windows": ".engine.facades.api",
    "extract_windows": ".engine.facades.api",
    "vectorize_roofs": ".engine.roofs.api",
}

if TYPE_CHECKING:
    from .engine.errors import InputError
    from .engine.facades.api import export_windows, extract_windows
    from .engine.facades.progress import Tally
    from .engine.roofs.api import vectorize_roofs
    from .engine.roofs.changes.api import compare_roofs
    from .engine.roofs.changes.summary import Comparison
    from .engine.roofs.editing.measuring import measure_roofs
    from .engine.roofs.export.api import Export, export_roofs
    from .engine.roofs.progress import Progress
else:
    # A type checker that saw this would accept any name.
    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)


def classFactory(iface: Any) -> Any:
    """Called by QGIS."""
    from .plugin.main import MansardPlugin

    return MansardPlugin(iface)
