"""The Façades tab."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..core.workspace import Workspace
from ..ui.widgets import note


class FacadesTab(QWidget):
    def __init__(self, iface: Any, workspace: Workspace) -> None:
        super().__init__()
        QVBoxLayout(self).addWidget(note("This version does not read windows from street photos."))

    def leave_map(self) -> None:
        """Takes back all that the tab has put on the map canvas and in the window."""
