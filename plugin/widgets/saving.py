"""Asks where to save a file."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtWidgets import QFileDialog, QWidget

from ..common import PluginError


def ask_where(parent: QWidget, title: str, suggestion: Path, kinds: dict[str, str]) -> Path | None:
    """A file to write, with one of the endings in `kinds`. The user has agreed to replace it if it exists."""
    endings = {f"{label} (*{ending})": ending for ending, label in kinds.items()}
    name, kind = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(endings))
    if not name or name.lower().endswith(tuple(kinds)):
        return Path(name) if name else None
    if (path := Path(name + endings.get(kind, next(iter(kinds))))).exists():
        raise PluginError(f"{path.name} exists already. To replace it, choose it by its full name.")
    return path
