"""Lists the user's models, each with its verdict in figures and pictures."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QPixmap
from qgis.PyQt.QtWidgets import (
    QDialog,
    QFileDialog,
    QGroupBox,
    QHeaderView,
    QInputDialog,
    QLabel,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
)

from ..client import model_library
from ..client.model_library import Model
from ..roofs.controller import RoofController
from ..widgets.basic import button, confirmed, note, row

FILES = "Mansard model (*.zip)"


class Comparison(QLabel):
    """The side-by-side picture, as wide as the panel. A click opens it in full."""

    def __init__(self) -> None:
        super().__init__()
        self.picture = QPixmap()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click to enlarge")

    def load(self, model: Model | None) -> None:
        self.picture = QPixmap(str(model.folder / model_library.PICTURE)) if model else QPixmap()
        self.setVisible(not self.picture.isNull())
        self.resizeEvent(None)

    def resizeEvent(self, event: Any) -> None:
        if not self.picture.isNull():
            self.setPixmap(self.picture.scaledToWidth(self.width(), Qt.TransformationMode.SmoothTransformation))

    def mouseReleaseEvent(self, event: Any) -> None:
        dialog, label = QDialog(self), QLabel()
        size = self.picture.size().boundedTo(self.screen().availableSize() * 0.9)
        label.setPixmap(
            self.picture.scaled(size, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
        )
        QVBoxLayout(dialog).addWidget(label)
        dialog.setWindowTitle("Before and after, on held-out labels")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()


def _score(model: Model) -> str:
    before, after = model.entry("verdict", "score_before"), model.entry("verdict", "score")
    if not (isinstance(before, float) and isinstance(after, float)):
        return ""
    is_unsure = model.entry("verdict", "outcome") in ("too few labels", "too close")
    return f"{before:.0f} → {after:.0f}" + ", unsure" * is_unsure


def announcement(model: Model) -> str:
    """What the message bar says of a model that has just been trained."""
    headline = str(model.entry("verdict", "text")).splitlines()[0]
    return f"{headline} It is {'now' if model.entry('verdict', 'better') else 'not'} selected."


class ModelList(QGroupBox):
    def __init__(self, roof_controller: RoofController) -> None:
        super().__init__("Your models")
        self._roof_controller = roof_controller
        self._models: list[Model] = []
        self.table, self.verdict, self.comparison = QTreeWidget(), note(), Comparison()
        self.table.setHeaderLabels(["Name", "Score", "Date", "Base"])
        self.table.setRootIsDecorated(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setFixedHeight(7 * self.fontMetrics().height())
        self.table.itemSelectionChanged.connect(self._show_chosen)
        self.buttons = {
            "Use": button(
                "Use", lambda: self._with_chosen(model_library.events.chosen.emit), tip="Predict with this model"
            ),
            "Rename": button("Rename…", lambda: self._with_chosen(self._rename)),
            "Delete": button("Delete…", lambda: self._with_chosen(self._delete)),
            "Export": button("Export…", lambda: self._with_chosen(self._export)),
        }
        self.bring = button("Import…", self._import)
        *first, last = self.buttons.values()
        layout = QVBoxLayout(self)
        layout.addWidget(self.table)
        layout.addLayout(row(*first))
        layout.addLayout(row(last, self.bring))
        layout.addWidget(self.verdict)
        layout.addWidget(self.comparison)
        model_library.events.changed.connect(self.refresh)
        self.refresh()

    def chosen(self) -> Model | None:
        return next((self._models[self.table.indexOfTopLevelItem(item)] for item in self.table.selectedItems()), None)

    def refresh(self, select: Model | None = None) -> None:
        select = select or self.chosen()
        self.table.clearSelection()
        self.table.clear()
        self._models = model_library.models()
        for model in self._models:
            texts = model.name, _score(model), model.entry("date"), model.entry("training", "base")
            item = QTreeWidgetItem(self.table, [str(text or "") for text in texts])
            if select and model.folder == select.folder:
                self.table.setCurrentItem(item)
        self._show_chosen()

    def _show_chosen(self) -> None:
        model = self.chosen()
        for widget in self.buttons.values():
            widget.setEnabled(bool(model))
        self.verdict.setText(str(model.entry("verdict", "text") or "This model has no verdict.") if model else "")
        self.verdict.setVisible(bool(model))
        self.comparison.load(model)

    def _with_chosen(self, act: Callable[[Model], Any]) -> None:
        with self._roof_controller.changing():
            if model := self.chosen():
                act(model)

    def _rename(self, model: Model) -> None:
        name, is_given = QInputDialog.getText(self, "Rename the model", "Name", text=model.name)
        if is_given:
            model_library.rename(model, name)

    def _delete(self, model: Model) -> None:
        if confirmed(self, "Delete the selected model for good?"):
            model_library.delete(model)

    def _export(self, model: Model) -> None:
        if path := QFileDialog.getSaveFileName(self, "Export the model", f"{model.folder.name}.zip", FILES)[0]:
            model_library.export(model, Path(path))

    def _import(self) -> None:
        with self._roof_controller.changing():
            if path := QFileDialog.getOpenFileName(self, "Import a model", "", FILES)[0]:
                self.refresh(model_library.import_model(Path(path)))
