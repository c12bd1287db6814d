"""The lower half of the Façades tab: the photos and buildings, the map tools, and the exports."""

from __future__ import annotations

import html
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry, QgsPointXY
from qgis.PyQt.QtWidgets import QGroupBox, QMenu, QSizePolicy, QTabWidget, QVBoxLayout

from ..client.environment import State, state
from ..editing.features import value
from ..editing.map_tool import Highlight
from ..geometry import metres_per_unit, reprojected
from ..widgets.basic import TaskBar, button, note, row, tool_button
from ..widgets.fields import ResultsPicker
from ..widgets.saving import ask_where
from .buildings import move_to_point
from .controller import SurveyController
from .exports import export
from .lists import FeatureList, building_cells, photo_cells
from .placing import aim, place
from .survey import is_placed
from .tools import AimTool, OpenTool, PointTool
from .viewer.window import Viewer

TOOLS = {
    "Open": (OpenTool, "mActionIdentify", "Click a photo or a building on the map, or double-click it in the list."),
    "Place": (PointTool, "mActionCapturePoint", "Click where the current photo was taken."),
    "Aim": (AimTool, "mActionRotatePointSymbols", "Click what is in the middle of the photo."),
    "Building": (
        PointTool,
        "mActionMoveFeature",
        "Click the building of this photo, or of the wall selected in the viewer. Open ground makes a new one.",
    ),
}
EXPORTS = {
    "Table of buildings…": (" buildings", ".csv", "building"),
    "Table of photos…": (" photos", ".csv", "photo"),
    "COCO annotations…": ("", ".json", "photo"),
}
"""What each adds to the survey's name, its ending, and what its rows are."""
MARGIN_M = 40


class ResultsPanel(QGroupBox):
    def __init__(self, iface: Any, controller: SurveyController) -> None:
        super().__init__("Results")
        self._canvas, self._bar, self._controller = iface.mapCanvas(), iface.messageBar(), controller
        self._bridge = iface.layerTreeCanvasBridge()
        self.viewer = Viewer(controller, iface.mainWindow())
        self.viewer.building.picking.connect(self._pick)
        self._highlights = {role: Highlight(self._canvas, 3, 0) for role in ("photos", "buildings")}
        self.files, self.help, self.progress = ResultsPicker("a survey", self._open), note(), TaskBar()
        self.photos = FeatureList("photo_id", ["Photo", "Windows", "To do"], photo_cells)
        self.buildings = FeatureList("building_id", ["Building", "Grade", "Windows damaged"], building_cells)
        self.photos.chosen.connect(controller.go)
        self.buildings.chosen.connect(controller.go_to_building)
        self.lists = QTabWidget()
        for title, each in ("Photos", self.photos), ("Buildings", self.buildings):
            self.lists.addTab(each, title)
            each.itemActivated.connect(self.viewer.open)
        self.lists.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.lists.setMinimumHeight(9 * self.fontMetrics().height())
        self._make_tools()
        self.undo = button("", controller.undo, "mActionUndo", "Undo")
        self.redo = button("", partial(controller.undo, back=False), "mActionRedo", "Redo")
        self.report = button("Report…", partial(self._export, "", ".html"), "mActionNewReport", "One page to pass on")
        self.table = button("Export", lambda: None, "mActionFileSaveAs")
        self.table.setMenu(menu := QMenu(self))
        self.exports = {title: menu.addAction(title, partial(self._export, *how)) for title, how in EXPORTS.items()}
        layout = QVBoxLayout(self)
        layout.addWidget(self.files)
        layout.addWidget(self.lists, 1)
        layout.addLayout(row(*self.buttons.values()))
        layout.addWidget(self.help)
        layout.addLayout(row(self.undo, self.redo, self.report, self.table))
        layout.addWidget(self.progress)
        controller.opened.connect(self._opened)
        controller.derived.connect(self._list)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _make_tools(self) -> None:
        self.tools, self.buttons = {}, {}
        for name, (kind, icon, text) in TOOLS.items():
            tool = self.tools[name] = kind(self._canvas, self._controller)
            self.buttons[name] = tool_button(self._canvas, tool, name, icon, text)
            tool.activated.connect(partial(self.help.setText, text))
            tool.deactivated.connect(self.help.clear)
            tool.undo_wanted.connect(self._controller.undo)
            tool.redo_wanted.connect(partial(self._controller.undo, back=False))
        self.tools["Open"].found.connect(self.viewer.open)
        self.tools["Building"].deactivated.connect(self.viewer.come_back)
        for name, act in ("Place", self._place), ("Aim", self._aim), ("Building", self._move):
            self.tools[name].clicked.connect(act)
            self.tools[name].cancelled.connect(partial(self._canvas.setMapTool, self.tools["Open"]))

    def _opened(self) -> None:
        survey = self._controller.survey
        self.files.offer(self._controller.files(), survey.path if survey else None)
        self.photos.empty()
        self.buildings.empty()
        self._list()
        self._derive()

    def _derive(self) -> None:
        """Only once the tab is looked at, so that opening a project does not start the engine."""
        if self.isVisible() and self._controller.derivation and state() in (State.READY, State.OWN):
            self._controller.derivation.start()

    def _list(self, edits: dict[str, Any] | None = None) -> None:
        """Of the photos, all or only those that the engine's edits have changed."""
        survey = self._controller.survey
        fids = None if edits is None else [fid for fid, *_ in edits["photos"]["edits"]]
        if not survey or fids is None or None in fids:
            self.photos.keep_only(survey.photos() if survey else [])
        elif fids:
            self.photos.show_again(survey.layers["photos"].getFeatures(fids))
        surveyed = "photos > 0 OR grade IS NOT NULL OR note IS NOT NULL OR by_hand = 1"
        self.buildings.keep_only(survey.find("buildings", surveyed) if survey else [])
        self._refresh()

    def _refresh(self) -> None:
        controller = self._controller
        survey, photo = controller.survey, controller.photo
        self.photos.follow(photo)
        self.buildings.follow(controller.building)
        self.hide_highlights()
        for role, feature in ("photos", photo), ("buildings", controller.building):
            if survey and feature is not None and not feature.geometry().isEmpty() and self.isVisible():
                self._highlights[role].show(feature.geometry(), survey.layers[role].crs())
        for name, widget in self.buttons.items():
            is_usable = bool(survey) if name == "Open" else photo is not None and (name != "Aim" or is_placed(photo))
            widget.defaultAction().setEnabled(is_usable)
            if not is_usable:
                self._canvas.unsetMapTool(self.tools[name])
        self.undo.setEnabled(bool(survey and survey.done))
        self.redo.setEnabled(bool(survey and survey.undone))
        for widget in self.report, self.table:
            widget.setEnabled(bool(survey))

    def hide_highlights(self) -> None:
        for highlight in self._highlights.values():
            highlight.hide()

    def showEvent(self, event: Any) -> None:
        self._refresh()
        self._derive()

    def hideEvent(self, event: Any) -> None:
        self.hide_highlights()

    def show_photos(self) -> None:
        """Zooms to the photos, ready for a click on one. If some have a building, a wrong fix far away is left out."""
        controller = self._controller
        placed = list(filter(is_placed, controller.survey.photos())) if controller.survey else []
        tied = [photo for photo in placed if value(photo, "building_id") is not None]
        if places := [photo.geometry() for photo in tied or placed]:
            # QGIS would zoom to a project's first layers a moment later.
            self._bridge.setCanvasLayers()
            with controller.guard():
                box = controller.in_degrees("photos", QgsGeometry.collectGeometry(places)).boundingBox()
                box.grow(MARGIN_M / max(metres_per_unit(controller.crs, box.center())))
                box = reprojected(QgsGeometry.fromRect(box), controller.crs, self.tools["Open"].map_crs()).boundingBox()
                self._canvas.setExtent(box.scaled(1.1))
                self._canvas.refresh()
                self._canvas.setMapTool(self.tools["Open"])

    def _place(self, point: QgsPointXY) -> None:
        place(self._controller, point)
        if (photo := self._controller.photo) is not None and is_placed(photo):
            is_aimed = any(value(photo, name) is not None for name in ("heading", "magnetic_heading"))
            self._canvas.setMapTool(self.tools["Open" if is_aimed else "Aim"])

    def _aim(self, point: QgsPointXY) -> None:
        aim(self._controller, point)
        self._canvas.setMapTool(self.tools["Open"])

    def _pick(self) -> None:
        self._canvas.setMapTool(self.tools["Building"])
        self.viewer.step_aside()
        self._canvas.activateWindow()
        self._canvas.setFocus()

    def _move(self, point: QgsPointXY) -> None:
        move_to_point(self._controller, self.viewer.view.selection, point)
        self._canvas.setMapTool(self.tools["Open"])

    def _open(self, path: Path) -> None:
        self._controller.open(path)
        self.show_photos()

    def _export(self, suffix: str, ending: str, by: str = "photo") -> None:
        controller = self._controller
        with controller.guard():
            if not controller.survey:
                return
            path = controller.survey.path
            if target := ask_where(self, "Save", path.with_name(path.stem + suffix), {ending: ending[1:].upper()}):
                link = f'Wrote <a href="{html.escape(target.as_uri())}">{html.escape(target.name)}</a>. '

                def tell(notes: list[str]) -> None:
                    push = self._bar.pushWarning if notes else self._bar.pushSuccess
                    push("Mansard", link + html.escape(" ".join(notes)))

                work = partial(export, controller.engine, path, target, by)
                self.progress.follow(controller.ask(f"Writing {target.name}", work, tell))
