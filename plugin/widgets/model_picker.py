"""Chooses a model, and shows the terms on its card."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtWidgets import QFileDialog, QVBoxLayout, QWidget

from ..client import model_library
from ..common import RESOURCES, home, remember, setting
from .basic import note
from .fields import choice

SETTINGS = {"roofs": "model", "windows": "windows_model"}


class ModelPicker(QWidget):
    """For the `kind` roofs or windows. A picker for a `base` to train from keeps a choice of its own."""

    def __init__(self, kind: str = "roofs", base: bool = False) -> None:
        super().__init__()
        self._kind, self._setting = kind, f"{'base_' * base}{SETTINGS[kind]}"
        self._model = str(setting(self._setting, ""))
        self.box, self.terms = choice({}), note()
        self.box.activated.connect(self._activated)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.box)
        model_library.events.changed.connect(self._refresh)
        if not base:
            model_library.events.chosen.connect(self._follow)
        self._refresh()

    def model(self) -> str:
        """A model folder, or nothing for the bundled models."""
        return self._model

    def select(self, folder: str) -> None:
        self._model = folder
        remember(self._setting, folder)
        self._refresh()

    def _follow(self, model: model_library.Model) -> None:
        if self._kind in model.kinds:
            self.select(str(model.folder))

    def _activated(self) -> None:
        folder = self.box.currentData()
        if folder is None:
            folder = QFileDialog.getExistingDirectory(self, "Choose a model's folder", self._model) or self._model
        self.select(folder)

    def _refresh(self) -> None:
        chosen = Path(self._model or RESOURCES / "models" / self._kind)
        if chosen.parent == home() / "models" and not chosen.exists():
            self.select("")
            return
        own = {str(model.folder): model.name for model in model_library.models() if self._kind in model.kinds}
        self.box.clear()
        for folder, name in {"": "Bundled model", **own}.items():
            self.box.addItem(name, folder)
        if self._model and self._model not in own:
            self.box.addItem(chosen.name, self._model)
        self.box.addItem("Another folder…", None)
        self.box.setCurrentIndex(self.box.findData(self._model))
        model = model_library.read_model(chosen)
        fits = model and self._kind in model.kinds
        self.terms.setText(
            str(model.entry("terms") or "") if model and fits else f"This folder is not a model for {self._kind}."
        )
