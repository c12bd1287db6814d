"""The window in which a photo's windows are corrected and assessed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsFeature, QgsProject
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QIcon, QKeySequence, QPixmap
from qgis.PyQt.QtWidgets import QAction, QCheckBox, QToolBar, QVBoxLayout, QWidget

from ..common import PluginError
from ..widgets.basic import note, row
from . import corrections
from .controller import SurveyController
from .exports import ask_where, rectify
from .layers import COLOURS
from .loader import Loader
from .photo_view import PhotoView, Shape, colour_of
from .quads import quad_of
from .survey import value

HELP = "Click a window to select it, and Shift-click or Shift-drag for more. Drag a corner to move it. Scroll to zoom."
ADDING = "Click the four corners of each missed window. Right-click starts it again, and Escape stops adding."


def _swatch(condition: str) -> QIcon:
    pixmap = QPixmap(14, 14)
    pixmap.fill(colour_of(condition))
    return QIcon(pixmap)


def _shape(window: QgsFeature) -> Shape:
    label = f"{window['storey']}·{window['column']}" if value(window, "storey") else ""
    return Shape(quad_of(window), value(window, "condition") or "unassessed", label)


class Viewer(QWidget):
    def __init__(self, controller: SurveyController, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._controller = controller
        self._shown: tuple[Path, int] | None = None
        self.view, self.counts, self.hint = PhotoView(), note(), note(HELP)
        self._loader = Loader(controller.engine, self.view, self._show_state)
        self.reviewed = QCheckBox("All windows are here and right (R)")
        self.reviewed.setToolTip("Tick when none is missed, false or misplaced. Training learns from such photos.")
        self.reviewed.setShortcut(QKeySequence("R"))
        self.reviewed.clicked.connect(lambda is_ticked: corrections.set_reviewed(controller, is_ticked))
        self.commands: dict[str, QAction] = {}
        above, below = QToolBar(), QToolBar()
        for name, icon, keys, act in (
            ("Previous", "mActionArrowLeft", "PgUp", lambda: self._step(-1)),
            ("Next", "mActionArrowRight", "PgDown", lambda: self._step(1)),
            ("Fit", "mActionZoomFullExtent", "F", self.view.fit),
            ("Add", "mActionCapturePolygon", "A", lambda: self._set_adding(self.commands["Add"].isChecked())),
            (
                "Delete",
                "mActionDeleteSelected",
                "Del; Backspace",
                lambda: corrections.delete(controller, self.view.selection),
            ),
            ("Undo", "mActionUndo", "Ctrl+Z", lambda: corrections.undo(controller)),
            ("Redo", "mActionRedo", "Ctrl+Shift+Z; Ctrl+Y", lambda: corrections.undo(controller, back=False)),
            ("Save rectified…", "mActionSaveMapAsImage", "Ctrl+E", self._ask_rectified),
        ):
            self._command(above, name, QgsApplication.getThemeIcon(f"/{icon}.svg"), keys, act)
        self._command(
            below, "Select the unassessed", QgsApplication.getThemeIcon("/mActionSelectAll.svg"), "S", self._rest
        )
        for condition in (*list(COLOURS)[1:], "unassessed"):
            name, key = condition.capitalize(), condition[0].upper()
            self._command(below, name, _swatch(condition), key, partial(self._assess, condition))
            self.commands[name].setIconText(f"{name} ({key})")
        self._command(self, "Select all", QIcon(), "Ctrl+A", lambda: self.view.select(set(self.view.shapes)))
        self._command(self, "Stop", QIcon(), "Esc", lambda: self._set_adding(False))
        self.commands["Add"].setCheckable(True)
        layout, last = QVBoxLayout(self), row(self.counts, self.reviewed)
        for bar in above, below:
            bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for widget in above, self.view, self.hint, below:
            layout.addWidget(widget, int(widget is self.view))
        last.setStretch(0, 1)
        layout.addLayout(last)
        self.resize(QSize(900, 760).boundedTo(self.screen().availableSize() * 0.9))
        self.view.reshaped.connect(lambda key, corners: corrections.reshape(controller, key, corners))
        self.view.drawn.connect(self._draw)
        self.view.selected.connect(self._show_state)
        controller.changed.connect(self._refresh)
        controller.failed.connect(self._show_error)

    def _command(self, bar: QWidget, name: str, icon: QIcon, keys: str, act: Callable[[], Any]) -> None:
        action = self.commands[name] = QAction(icon, name, self)
        action.setShortcuts(QKeySequence.listFromString(keys))
        action.setToolTip(f"{name} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        action.triggered.connect(lambda: act())
        bar.addAction(action)
        self.addAction(action)

    def open(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.view.setFocus()
        self._refresh()

    def closeEvent(self, event: Any) -> None:
        self._shown = None
        self._loader.clear()

    def _show_error(self, error: PluginError) -> None:
        self.hint.setText(f"⚠ {error}")

    def _set_adding(self, is_adding: bool) -> None:
        self.commands["Add"].setChecked(is_adding)
        self.view.set_drawing(is_adding)
        self.view.select(set())

    def _draw(self, corners: Any) -> None:
        before = set(self.view.shapes)
        corrections.draw(self._controller, corners)
        if added := set(self.view.shapes) - before:
            self.view.select(added)

    def _assess(self, condition: str) -> None:
        """Drops the selection, so that the next verdict cannot reach these windows unnoticed."""
        ids, self.view.selection = self.view.selection, set()
        corrections.assess(self._controller, ids, condition)

    def _rest(self) -> None:
        self.view.select({key for key, shape in self.view.shapes.items() if shape.condition == "unassessed"})

    def _step(self, step: int) -> None:
        numbers = [photo["photo_id"] for photo in self._controller.survey.photos()] if self._controller.survey else []
        if self._controller.number() in numbers:
            self._controller.go(numbers[(numbers.index(self._controller.number()) + step) % len(numbers)])

    def _refresh(self) -> None:
        survey, photo = self._controller.survey, self._controller.photo
        if not survey or photo is None or not self.isVisible():
            self.close()
            return
        self.view.shapes = {window.id(): _shape(window) for window in self._controller.windows}
        if self._shown != (survey.path, photo["photo_id"]):
            self._shown = survey.path, photo["photo_id"]
            self.setWindowTitle(f"{photo['path']} (photo {photo['photo_id']})")
            self._loader.load(survey.file(photo), photo)
        self.reviewed.setChecked(bool(value(photo, "reviewed")))
        self.view.select(self.view.selection)

    def _show_state(self) -> None:
        survey, photo, shapes = self._controller.survey, self._controller.photo, self.view.shapes
        counts = Counter(shape.condition for shape in shapes.values())
        words = ", ".join(f"{counts[condition]:,} {condition}" for condition in COLOURS if counts[condition])
        self.counts.setText(f"{len(shapes):,} window{'s' * (len(shapes) != 1)}{': ' * bool(words)}{words}")
        chosen = [window for window in self._controller.windows if window.id() in self.view.selection]
        hint = f"{len(chosen):,} selected." if chosen else HELP
        if len(chosen) == 1 and value(window := chosen[0], "storey"):
            hint = (
                f"Wall {window['wall']}, storey {window['storey']}, column {window['column']}: {window['condition']}."
            )
        self.hint.setText(hint if self.view.candidate is None else ADDING)
        for name in "Delete", *map(str.capitalize, COLOURS):
            self.commands[name].setEnabled(bool(chosen))
        self.commands["Undo"].setEnabled(bool(survey and survey.done))
        self.commands["Redo"].setEnabled(bool(survey and survey.undone))
        self.commands["Save rectified…"].setEnabled(bool(shapes))
        for control in (
            self.reviewed,
            self.commands["Add"],
            self.commands["Select the unassessed"],
            self.commands["Select all"],
        ):
            control.setEnabled(photo is not None and self.view.has_picture())

    def _ask_rectified(self) -> None:
        survey, photo = self._controller.survey, self._controller.photo
        with self._controller.guard():
            if survey and photo is not None:
                name = Path(QgsProject.instance().homePath() or Path.home(), f"{survey.file(photo).stem} rectified")
                if path := ask_where(self, "Save the rectified view", name, {".jpg": "JPEG", ".png": "PNG"}):
                    self.save_rectified(path)

    def save_rectified(self, path: Path) -> None:
        rectify(self._controller, self.view.selection, path, self.hint.setText)
