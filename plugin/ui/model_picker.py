"""Chooses a model, and shows the terms on its card."""

from __future__ import annotations

import json
from pathlib import Path

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..common import RESOURCES, remember, setting
from .widgets import note


class ModelPicker(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.folder, self.terms = QgsFileWidget(), note()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.lineEdit().setPlaceholderText("Bundled model")
        self.folder.setFilePath(setting("model", ""))
        self.folder.fileChanged.connect(self._show_terms)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.folder)
        self._show_terms()

    def model(self) -> str:
        """A model folder, or nothing for the bundled models."""
        return str(self.folder.filePath())

    def _show_terms(self) -> None:
        remember("model", self.model())
        try:
            card = json.loads(Path(self.model() or RESOURCES / "models" / "roofs", "card.json").read_bytes())
            self.terms.setText(str(card["terms"]))
        except (OSError, ValueError, KeyError, TypeError):
            self.terms.setText("This folder is not a model.")
