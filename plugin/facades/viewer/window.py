"""The viewer: a photo with its windows, the commands for them, and its building."""

from __future__ import annotations

from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QCheckBox, QToolBar, QVBoxLayout, QWidget

from ...common import PluginError
from ...editing.features import value
from ...widgets.basic import note, row
from ...widgets.saving import ask_where
from .. import corrections
from ..controller import SurveyController
from ..exports import rectify
from ..layers import COLOURS
from ..quads import Quad, quad_of
from ..survey import word
from .building_box import BuildingBox
from .commands import Commands, theme_icon, tool_bar
from .loader import Loader
from .photo_view import PhotoView, Shape

HELP = "Click a window to select it, and Shift-click or Shift-drag for more. Drag a corner to move it. Scroll to zoom."
ADDING = "Click the four corners of each missed window. Right-click starts it again, and Escape stops adding."
NUMBERS = "wall", "storey", "column"


class Viewer(QWidget):
    def __init__(self, controller: SurveyController, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._controller = controller
        self._shown: tuple[Path, int | None] | None = None
        self._is_aside = False
        self.view, self.counts, self.hint, self.commands = PhotoView(), note(), note(HELP), Commands(self)
        self.loader = Loader(controller.engine, self.view, self._loaded)
        self.building = BuildingBox(controller, self.commands, self.view)
        self.reviewed = QCheckBox("All windows are here and right (R)")
        self.reviewed.setToolTip("Tick when none is missed, false or misplaced. Training learns from such photos.")
        self.reviewed.setShortcut(QKeySequence("R"))
        self.reviewed.clicked.connect(lambda on: corrections.set_photo_value(controller, "reviewed", int(on)))
        layout, last = QVBoxLayout(self), row(self.counts, self.reviewed)
        for widget in self._tools(), self.view, self.hint, self._conditions():
            layout.addWidget(widget, int(widget is self.view))
        last.setStretch(0, 1)
        layout.addLayout(last)
        layout.addWidget(self.building)
        self.resize(QSize(960, 900).boundedTo(self.screen().availableSize() * 0.9))
        self.view.reshaped.connect(self._reshape)
        self.view.drawn.connect(self._draw)
        self.view.selected.connect(self._selected)
        controller.leaving.connect(self.building.save_texts)
        controller.changed.connect(self._refresh)
        controller.failed.connect(self._show_error)

    def _tools(self) -> QToolBar:
        bar, controller = tool_bar(), self._controller
        for name, icon, keys, act in (
            ("Previous", "mActionArrowLeft", "PgUp", lambda: self._step(-1)),
            ("Next", "mActionArrowRight", "PgDown", lambda: self._step(1)),
            ("Turn left", "mActionDoubleArrowLeft", "Left", lambda: self._turn(-1)),
            ("Turn right", "mActionDoubleArrowRight", "Right", lambda: self._turn(1)),
            ("Fit", "mActionZoomFullExtent", "F", self.view.fit),
            ("Add", "mActionCapturePolygon", "A", lambda: self._set_adding(self.commands["Add"].isChecked())),
            (
                "Delete",
                "mActionDeleteSelected",
                "Del; Backspace",
                lambda: corrections.delete(controller, self.view.selection),
            ),
            ("Undo", "mActionUndo", "Ctrl+Z", controller.undo),
            ("Redo", "mActionRedo", "Ctrl+Shift+Z; Ctrl+Y", partial(controller.undo, back=False)),
            ("Save rectified…", "mActionSaveMapAsImage", "Ctrl+E", self._ask_rectified),
        ):
            self.commands.add(bar, name, keys, act, theme_icon(icon))
        self.commands["Add"].setCheckable(True)
        self.commands.add(None, "Select all", "Ctrl+A", lambda: self.view.select(set(self.view.shapes)))
        self.commands.add(None, "Stop", "Esc", lambda: self._set_adding(False))
        return bar

    def _conditions(self) -> QToolBar:
        bar = tool_bar()
        for condition in (*list(COLOURS)[1:], "unassessed"):
            act = partial(self._assess, condition)
            self.commands.add_verdict(bar, condition.capitalize(), condition[0].upper(), act, COLOURS[condition])
        bar.addSeparator()
        self.commands.add_verdict(
            bar, "The rest intact", "E", lambda: self._assess("intact", self._rest()), COLOURS["intact"]
        )
        select = theme_icon("mActionSelectAll")
        self.commands.add(bar, "Select the unassessed", "S", lambda: self.view.select(self._rest()), select)
        return bar

    def step_aside(self) -> None:
        """Uncovers the map for a click, and keeps the selection."""
        self._is_aside = True
        self.hide()

    def come_back(self) -> None:
        if self._is_aside:
            self.open()

    def open(self) -> None:
        self._is_aside = False
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.view.setFocus()
        self._refresh()

    def closeEvent(self, event: Any) -> None:
        self.building.save_texts()
        self._shown, self._is_aside = None, False
        self.loader.clear()
        self.commands["Add"].setChecked(False)
        self.view.set_drawing(False)

    def _show_error(self, error: PluginError) -> None:
        self.hint.setText(f"⚠ {error}")

    def _set_adding(self, is_adding: bool) -> None:
        self.commands["Add"].setChecked(is_adding)
        self.view.set_drawing(is_adding)
        self.view.select(set())

    def _reshape(self, key: int, corners: Quad) -> None:
        corrections.reshape(self._controller, key, self.loader.projection.from_view(corners))

    def _draw(self, corners: Quad) -> None:
        before = set(self.view.shapes)
        corrections.draw(self._controller, self.loader.projection.from_view(corners))
        if added := set(self.view.shapes) - before:
            self.view.select(added)

    def _assess(self, condition: str, ids: set[int] | None = None) -> None:
        """Drops the selection, so that the next verdict cannot reach these windows unnoticed."""
        selection, self.view.selection = self.view.selection, set()
        corrections.assess(self._controller, selection if ids is None else ids, condition)

    def _rest(self) -> set[int]:
        return {key for key, shape in self.view.shapes.items() if shape.condition == "unassessed"}

    def _step(self, step: int) -> None:
        numbers = [photo["photo_id"] for photo in self._controller.survey.photos()] if self._controller.survey else []
        if self._controller.number() in numbers:
            self._controller.go(numbers[(numbers.index(self._controller.number()) + step) % len(numbers)])

    def _turn(self, step: int) -> None:
        self.loader.index += step
        self._load(self.loader.index / self.loader.views)

    def _load(self, across: float | None = None) -> None:
        """A panorama starts at the current building's windows."""
        controller = self._controller
        if controller.survey and (photo := controller.photo) is not None:
            own = [each for each in controller.windows if value(each, "building_id") == controller.building_number()]
            places = [quad[0][0] / photo["width"] for each in own if (quad := quad_of(each))] or [0.5]
            self.loader.load(controller.survey.file(photo), photo, median_low(places) if across is None else across)
        else:
            self.loader.clear("No photo shows this building. You can still grade it.")

    def _loaded(self) -> None:
        """A view of a panorama makes the building that it mostly shows current."""
        self._refresh()
        if self.loader.views > 1:
            self._follow(set(self.view.shapes))

    def _follow(self, ids: set[int]) -> None:
        controller = self._controller
        numbers = Counter(value(each, "building_id") for each in controller.windows if each.id() in ids)
        if (number := next((each for each, _ in numbers.most_common() if each), None)) not in (
            None,
            controller.building_number(),
        ):
            controller.go(controller.number(), number)

    def _selected(self) -> None:
        self._follow(self.view.selection)
        self._show_state()

    def _refresh(self) -> None:
        controller = self._controller
        is_open = self.isVisible() or self._is_aside
        if not (is_open and controller.survey) or (controller.photo is None and controller.building is None):
            self.close()
            return
        if self._shown != (shown := (controller.survey.path, controller.number())):
            self._shown = shown
            self._load()
        self.view.shapes = {}
        for window in controller.windows if self.view.has_picture() else ():
            if (quad := quad_of(window)) and (corners := self.loader.projection.to_view(quad)):
                label = "·".join(str(value(window, name) or "?") for name in NUMBERS[1:]).replace("?·?", "")
                is_elsewhere = value(window, "building_id") != controller.building_number()
                self.view.shapes[window.id()] = Shape(
                    corners, word(window, "condition") or "unassessed", label, is_elsewhere
                )
        self.view.selection &= set(self.view.shapes)
        self.view.update()
        self.building.refresh()
        self._show_state()

    def _show_state(self) -> None:
        controller, shapes = self._controller, self.view.shapes
        survey, photo, is_panorama = controller.survey, controller.photo, self.loader.views > 1
        view = f", view {self.loader.index % self.loader.views + 1} of {self.loader.views}" * is_panorama
        self.setWindowTitle("No photo" if photo is None else f"{photo['path']} (photo {photo['photo_id']}{view})")
        self.reviewed.setChecked(photo is not None and bool(value(photo, "reviewed")))
        counts = Counter(shape.condition for shape in shapes.values())
        words = ", ".join(f"{counts[condition]:,} {condition}" for condition in COLOURS if counts[condition])
        others = sum(shape.is_elsewhere for shape in shapes.values())
        dotted = f". {others:,} dotted: not of this building" * bool(others and controller.building is not None)
        counted = f"{len(shapes):,} window{'s' * (len(shapes) != 1)}{': ' * bool(words)}{words}{dotted}"
        self.counts.setText(counted if self.view.has_picture() else "")
        chosen = [window for window in controller.windows if window.id() in self.view.selection]
        hint = f"{len(chosen):,} selected." if chosen else HELP if shapes else ""
        if len(chosen) == 1:
            numbers = ", ".join(f"{name} {value(chosen[0], name) or 'unknown'}" for name in NUMBERS)
            hint = f"{numbers.capitalize()}: {shapes[chosen[0].id()].condition}."
        self.hint.setText(hint if self.view.candidate is None else ADDING)
        for name in "Delete", *map(str.capitalize, COLOURS):
            self.commands[name].setEnabled(bool(chosen))
        for name in "Previous", "Next":
            self.commands[name].setEnabled(photo is not None)
        for name in "Turn left", "Turn right":
            self.commands[name].setVisible(is_panorama)
        self.commands["Undo"].setEnabled(bool(survey and survey.done))
        self.commands["Redo"].setEnabled(bool(survey and survey.undone))
        for name in "Save rectified…", "The rest intact", "Select the unassessed", "Select all":
            self.commands[name].setEnabled(bool(shapes))
        for control in self.reviewed, self.commands["Add"]:
            control.setEnabled(self.view.has_picture())
        self.building.show_selection()

    def _ask_rectified(self) -> None:
        survey, photo = self._controller.survey, self._controller.photo
        with self._controller.guard():
            if survey and photo is not None:
                name = Path(QgsProject.instance().homePath() or Path.home(), f"{survey.file(photo).stem} rectified")
                if path := ask_where(self, "Save the rectified view", name, {".jpg": "JPEG", ".png": "PNG"}):
                    self.save_rectified(path)

    def save_rectified(self, path: Path) -> None:
        rectify(self._controller, self.view.selection or set(self.view.shapes), path, self.hint.setText)
