"""What every part of the plugin needs: its folders, its settings and its errors."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import QStandardPaths

ROOT = Path(__file__).resolve().parent.parent
RESOURCES = ROOT / "resources"
ICON = str(RESOURCES / "icon.svg")

Report = Callable[[float, str], None]
"""Takes the share done and a line of text."""
IsCancelled = Callable[[], bool]


class PluginError(Exception):
    """Carries one message for the user and one for the log."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class CancelledError(Exception):
    pass


def home() -> Path:
    """The folder for what must outlive an upgrade of the plugin. On Windows it does not roam."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get("MANSARD_HOME") or Path(data, "Mansard"))


def setting(name: str, default: Any) -> Any:
    return QgsSettings().value(f"mansard/{name}", default, type(default))


def remember(name: str, value: Any) -> None:
    QgsSettings().setValue(f"mansard/{name}", value)
