"""The Roofs tab's row for a typed pitch and for heights, and its tools for aspects and roles."""

from __future__ import annotations

from typing import Any, Protocol

from qgis.core import QgsMapLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QFileDialog, QLineEdit, QMenu, QToolButton, QWidget

from ...client.tasks import Task
from ...common import PluginError
from ...editing.map_tool import Tool
from ...widgets.basic import TaskBar, column, row
from ...widgets.fields import hinted
from ..controller import RoofController
from .elevation import FILES, TIP, elevation_files, elevation_layers
from .tools import FaceTool, RoleTool

ASPECT = "Click in a face, near the side that it falls to. Right-click a flat one."
ROLE = "Click an edge, and choose what it is."
PITCH = "Type a pitch and click a face, or right-click for its whole building. With no pitch typed, that clears one."


class ToolGrid(Protocol):
    buttons: dict[str, QToolButton]

    def add(self, name: str, tool: Tool, icon: str, words: str) -> None: ...


def _menu_button(text: str, tip: str) -> QToolButton:
    widget = QToolButton()
    widget.setText(text)
    widget.setToolTip(tip)
    widget.setMenu(QMenu(widget))
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


class MeasureRow(QWidget):
    def __init__(self, canvas: QgsMapCanvas, controller: RoofController, grid: ToolGrid) -> None:
        super().__init__()
        self._controller, self._bar = controller, TaskBar()
        self.pitch = hinted(QLineEdit(), "30° or 6/12")
        self.pitch.setToolTip("A pitch in degrees, or as a rise in 12")
        aspect = FaceTool(canvas, controller, lambda is_left: {"aspect": "down" if is_left else "flat"})
        grid.add("Aspect", aspect, "north_arrow", ASPECT)
        grid.add("Role", RoleTool(canvas, controller), "mIconLineLayer", ROLE)
        grid.add("Pitch", FaceTool(canvas, controller, self._typed), "mActionMeasureAngle", PITCH)
        self.all, self.heights = _menu_button("All", "Give all roofs this pitch"), _menu_button("Heights", TIP)
        for text, replace in ("Faces that have no pitch", False), ("All faces, in place of their pitch", True):
            self.all.menu().addAction(
                text, lambda replace=replace: self._measure(pitch=self.pitch.text(), replace=replace)
            )
        self.heights.menu().aboutToShow.connect(self._offer_layers)
        column(self, line := row(self.pitch, grid.buttons["Pitch"], self.all, self.heights), self._bar)
        line.setSpacing(2)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for widget in self.pitch, self.all, self.heights:
            widget.setEnabled(bool(self._controller.store))

    def _typed(self, is_left: bool) -> dict[str, Any]:
        return {"pitch": self.pitch.text().strip() or None, "scope": "face" if is_left else "building"}

    def _offer_layers(self) -> None:
        (menu := self.heights.menu()).clear()
        for layer in elevation_layers():
            menu.addAction(f"From {layer.name().replace('&', '&&')}", lambda layer=layer: self._from_layer(layer))
        menu.addAction("From files…", self._from_files)

    def _from_layer(self, layer: QgsMapLayer) -> None:
        with self._controller.guard():
            self._measure(elevation=elevation_files(layer))

    def _from_files(self) -> None:
        if files := QFileDialog.getOpenFileNames(self, "Surface models or point clouds", "", FILES)[0]:
            self._measure(elevation=files)

    def _measure(self, **options: Any) -> None:
        """Has the engine measure all the results, as one step to undo."""
        controller = self._controller
        if not (store := controller.store):
            return
        revision, arguments = store.revision, {"path": str(store.path), **options}

        def work(task: Task) -> Any:
            return controller.engine.request(
                "measure", arguments, task.isCanceled, lambda message: task.report(message["share"], message["text"])
            )

        def use(answer: dict[str, Any]) -> None:
            if store.revision != revision:
                raise PluginError("The roofs were edited while they were being measured. Measure them again.")
            store.apply(answer["edits"])
            controller.said.emit(" ".join(answer["remarks"]))

        with controller.changing():
            store.check_not_in_edit_mode()
            self._bar.follow(controller.ask("Measuring roofs", work, use))
