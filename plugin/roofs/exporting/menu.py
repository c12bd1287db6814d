"""The Roofs tab's row for exports and the 3D view."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ...client.imagery import Imagery
from ...client.tasks import Task, delay
from ...common import PluginError
from ...geometry import reprojected
from ...widgets.basic import TaskBar, button, note, row
from ...widgets.saving import ask_where
from ..controller import RoofController
from ..layers import threshold_of
from ..store import Store
from .canvas_3d import release, show_in_3d
from .dialogs import ExportDialog, HeightsDialog
from .model_3d import Model3D
from .request import FORMATS, ExportRequest

ABOUT_3D = "Shows the buildings in the map's view. Measured and typed pitches and heights come first."


def _selected(store: Store) -> list[int]:
    """The buildings of which any feature is selected."""
    layers = [layer for layer in store.shown() if layer.fields().lookupField("building_id") >= 0]
    return sorted({each["building_id"] for layer in layers for each in layer.selectedFeatures() if each["building_id"]})


class ExportMenu(QWidget):
    def __init__(self, iface: Any, controller: RoofController, imagery: Callable[[], QgsRasterLayer | None]) -> None:
        super().__init__()
        self._iface, self._controller, self._imagery = iface, controller, imagery
        self.dialog, self.dialog_3d = ExportDialog(self), HeightsDialog(self, "Roofs in 3D", ABOUT_3D)
        self.export = button("Export…", self._ask, "mActionFileSaveAs", "A report, or files for GIS, CAD and 3D")
        self.view = button("3D…", self.dialog_3d.open, "3d", "Show the roofs in QGIS's 3D view")
        self.model: Model3D | None = None
        self._bar, self._soon, self._is_building = TaskBar(), delay(300, self._follow_edits), False
        self.outcome = note()
        self.outcome.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row(self.export, self.view))
        layout.addWidget(self._bar)
        layout.addWidget(self.outcome)
        self._soon.setParent(self)
        self.dialog.accepted.connect(self._export)
        self.dialog_3d.accepted.connect(self._show_model)
        controller.changed.connect(self._refresh)
        controller.switched.connect(self.outcome.hide)
        QgsProject.instance().layersWillBeRemoved.connect(self._release)
        self._refresh()

    def _refresh(self) -> None:
        for widget in self.export, self.view:
            widget.setEnabled(bool(self._controller.store))
        self._soon.start()

    def _release(self, layer_ids: list[str]) -> None:
        if self.model:
            release(self._iface, layer_ids)

    def _say(self, text: str) -> None:
        self.outcome.setText(text)
        self.outcome.setVisible(bool(text))

    def _start(self, title: str, work: Callable[[Task], Any], on_value: Callable[[Any], None]) -> Task:
        def done(task: Task) -> None:
            self._is_building = False
            with self._controller.guard():
                if task.error:
                    raise task.error
                if not task.cancelled:
                    on_value(task.value)

        return Task(title, work, done).start()

    def _ask(self) -> None:
        if store := self._controller.store:
            self.dialog.offer_selection(len(_selected(store)))
            self.dialog.imagery.setLayer(self._imagery())
            self.dialog.open()

    def _export(self) -> None:
        store, dialog, ending = self._controller.store, self.dialog, self.dialog.ending()
        with self._controller.guard():
            if not store:
                return
            if any(layer.isModified() for layer in store.shown()):
                raise PluginError("These layers have edits that are not saved. Save them, so that they are exported.")
            suggestion = store.path.with_name(store.path.stem + " export" * (ending == ".gpkg") + ending)
            if not (output := ask_where(self, "Export roofs", suggestion, {ending: FORMATS[ending]})):
                return
            options = {**dialog.options(), "min_confidence": threshold_of(store.path), "overwrite": True}
            options["buildings"] = _selected(store) if dialog.selected.isChecked() else None
            layer = dialog.imagery.currentLayer() if ending == ".html" else None
            self._say("")
            request = ExportRequest(store.path, output, options, layer and Imagery(layer))
            self._bar.follow(
                self._start(
                    "Exporting roofs",
                    lambda task: request.send(self._controller.engine, task.report, task.isCanceled),
                    lambda outcome: self._exported(output, outcome),
                )
            )

    def _exported(self, output: Path, outcome: str) -> None:
        self._say(f"{outcome} Wrote {output.name}.")
        if output.suffix.lower() == ".html":
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(output)))

    def _show_model(self) -> None:
        store, canvas = self._controller.store, self._iface.mapCanvas()
        with self._controller.guard():
            if not store:
                return
            view = reprojected(QgsGeometry.fromRect(canvas.extent()), canvas.mapSettings().destinationCrs(), store.crs)
            model = Model3D(store, view.boundingBox(), self.dialog_3d.options())
            if not (work := model.work(self._controller.engine)):
                raise PluginError("There is no building in the map's view. Move the map to the roofs.")

            def show(value: Any) -> None:
                if self.model and self.model.is_shown():
                    QgsProject.instance().removeMapLayer(self.model.layer)
                self.model = model
                model.take(*value)
                self._say(value[-1]["outcome"])
                show_in_3d(self._iface, model.layer)

            self._bar.follow(self._start("Building roofs in 3D", work, show))

    def _follow_edits(self) -> None:
        if not (model := self.model) or not model.is_shown() or model.store is not self._controller.store:
            return

        def take(value: Any) -> None:
            if model.is_shown():
                model.take(*value)
            self._soon.start()

        with self._controller.guard():
            if not self._is_building and (work := model.work(self._controller.engine)):
                self._is_building = True
                self._start("Updating roofs in 3D", work, take)
