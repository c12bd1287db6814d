"""The lower half of the Façades tab: the photos, the tools that put them on the map, and the exports."""

from __future__ import annotations

import html
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsGeometry, QgsPointXY
from qgis.PyQt.QtCore import QSignalBlocker, Qt
from qgis.PyQt.QtWidgets import (
    QGroupBox,
    QHeaderView,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
)

from ..editing.map_tool import Highlight
from ..geometry import metres_per_unit, reprojected
from ..widgets.basic import TaskBar, button, note, row, tool_button
from ..widgets.fields import ResultsPicker
from .controller import SurveyController
from .corrections import undo
from .exports import ask_where, export
from .placing import aim, place
from .survey import is_placed, value
from .tools import AimTool, OpenTool, PointTool
from .viewer import Viewer

HELP = {
    "Open": "Click a photo on the map, or double-click it in the list.",
    "Place": "Click where the photo that is selected in the list was taken.",
    "Aim": "Click what is in the middle of the photo.",
}
MARGIN_M = 40


def _cells(photo: QgsFeature) -> list[str]:
    """The file, its windows, and what it still needs."""
    if photo["status"] != "ok":
        return [str(photo["path"]), "", str(photo["status"])]
    assessed = sum(value(photo, condition) or 0 for condition in ("intact", "damaged", "missing"))
    needs = {
        "place": not is_placed(photo),
        "aim": value(photo, "heading") is None,
        "assess": assessed < (value(photo, "windows") or 0),
        "check": not value(photo, "reviewed"),
    }
    return [str(photo["path"]), str(photo["windows"]), next((need for need in needs if needs[need]), "✓")]


class ResultsPanel(QGroupBox):
    def __init__(self, iface: Any, controller: SurveyController) -> None:
        super().__init__("Results")
        self._canvas, self._bar, self._controller = iface.mapCanvas(), iface.messageBar(), controller
        self.viewer, self.ring = Viewer(controller, iface.mainWindow()), Highlight(self._canvas, 3, 0)
        self.files = ResultsPicker("windows", self._open)
        self.photos, self.help, self.progress = QTreeWidget(), note(), TaskBar()
        self._items: dict[int, QTreeWidgetItem] = {}
        self.photos.setHeaderLabels(["Photo", "Windows", "To do"])
        self.photos.setRootIsDecorated(False)
        self.photos.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.photos.setMinimumHeight(6 * self.fontMetrics().height())
        self.photos.setUniformRowHeights(True)
        self.photos.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.photos.header().setStretchLastSection(False)
        self.photos.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.photos.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.photos.currentItemChanged.connect(self._choose)
        self.photos.itemActivated.connect(self.viewer.open)
        self.tools = {name: kind(self._canvas, controller) for name, kind in zip(HELP, (OpenTool, PointTool, AimTool))}
        self.tools["Open"].found.connect(self.viewer.open)
        self.tools["Place"].clicked.connect(self._place)
        self.tools["Aim"].clicked.connect(self._aim)
        self.buttons = {}
        for (name, tool), icon in zip(
            self.tools.items(), ("mActionIdentify", "mActionCapturePoint", "mActionRotatePointSymbols")
        ):
            self.buttons[name] = tool_button(self._canvas, tool, name, icon, HELP[name])
            tool.activated.connect(lambda text=HELP[name]: self.help.setText(text))
            tool.deactivated.connect(self.help.clear)
            tool.undo_wanted.connect(lambda: undo(controller))
            tool.redo_wanted.connect(lambda: undo(controller, back=False))
        self.undo = button("", lambda: undo(controller), "mActionUndo", "Undo")
        self.redo = button("", lambda: undo(controller, back=False), "mActionRedo", "Redo")
        self.report = button(
            "Report…", lambda: self._ask({".html": "Web page"}), "mActionNewReport", "One page to pass on"
        )
        self.table = button(
            "Export…", lambda: self._ask({".csv": "Table of photos", ".json": "COCO"}), "mActionFileSaveAs"
        )
        layout = QVBoxLayout(self)
        layout.addWidget(self.files)
        layout.addWidget(self.photos, 1)
        layout.addLayout(row(*self.buttons.values(), self.undo, self.redo))
        layout.addWidget(self.help)
        layout.addLayout(row(self.report, self.table))
        layout.addWidget(self.progress)
        controller.opened.connect(self._list)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _list(self) -> None:
        survey = self._controller.survey
        self.files.offer(self._controller.files(), survey.path if survey else None)
        with QSignalBlocker(self.photos):
            self.photos.clear()
            photos = survey.photos() if survey else []
            self._items = {photo["photo_id"]: QTreeWidgetItem(self.photos, _cells(photo)) for photo in photos}
        self._refresh()

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        number = next((number for number, each in self._items.items() if each is item), None)
        if number not in (None, self._controller.number()):
            self._controller.go(number)

    def _refresh(self) -> None:
        survey, photo = self._controller.survey, self._controller.photo
        self.ring.hide()
        if photo is not None and (item := self._items.get(photo["photo_id"])) is not None:
            for column, text in enumerate(_cells(photo)):
                item.setText(column, text)
            self.photos.setCurrentItem(item)
            if is_placed(photo) and self.isVisible():
                self.ring.show(photo.geometry(), self._controller.crs)
        for name, widget in self.buttons.items():
            is_usable = photo is not None and (name != "Aim" or is_placed(photo))
            widget.defaultAction().setEnabled(is_usable)
            if not is_usable:
                self._canvas.unsetMapTool(self.tools[name])
        self.undo.setEnabled(bool(survey and survey.done))
        self.redo.setEnabled(bool(survey and survey.undone))
        for widget in self.report, self.table:
            widget.setEnabled(bool(survey))

    def showEvent(self, event: Any) -> None:
        self._refresh()

    def hideEvent(self, event: Any) -> None:
        self.ring.hide()

    def show_photos(self) -> None:
        """Zooms to the photos, ready for a click on one."""
        controller = self._controller
        if controller.survey and (
            places := [photo.geometry() for photo in controller.survey.photos() if is_placed(photo)]
        ):
            with controller.guard():
                box = QgsGeometry.collectGeometry(places).boundingBox()
                box.grow(MARGIN_M / max(metres_per_unit(controller.crs, box.center())))
                box = reprojected(QgsGeometry.fromRect(box), controller.crs, self.tools["Open"].map_crs()).boundingBox()
                self._canvas.setExtent(box.scaled(1.1))
                self._canvas.refresh()
                self._canvas.setMapTool(self.tools["Open"])

    def _place(self, point: QgsPointXY) -> None:
        place(self._controller, point)
        if (photo := self._controller.photo) is not None and is_placed(photo):
            self._canvas.setMapTool(self.tools["Aim" if value(photo, "heading") is None else "Open"])

    def _aim(self, point: QgsPointXY) -> None:
        aim(self._controller, point)
        self._canvas.setMapTool(self.tools["Open"])

    def _open(self, path: Path) -> None:
        self._controller.open(path)
        self.show_photos()

    def _ask(self, kinds: dict[str, str]) -> None:
        controller = self._controller
        with controller.guard():
            if controller.survey and (
                target := ask_where(self, "Save", (path := controller.survey.path).with_suffix(""), kinds)
            ):
                link = f'<a href="{html.escape(target.as_uri())}">{html.escape(target.name)}</a>'
                task = controller.ask(
                    f"Writing {target.suffix[1:].upper()}",
                    lambda task: export(controller.engine, path, target, task),
                    lambda _: self._bar.pushSuccess("Mansard", f"Wrote {link}"),
                )
                self.progress.follow(task)
