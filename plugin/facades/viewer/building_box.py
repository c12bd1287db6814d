"""The lower part of the viewer: which building the photo shows, and that building's grade and note."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QGroupBox, QLineEdit, QMenu, QToolButton, QVBoxLayout

from ...editing.features import value
from ...widgets.basic import note, row
from ...widgets.fields import choice, hinted
from .. import buildings
from ..controller import SurveyController
from ..corrections import set_photo_value
from ..layers import GRADES
from ..survey import word
from .commands import Commands, tool_bar
from .photo_view import PhotoView

SIDES = {"": "Side not stated", "front": "Front", "left": "Left side", "back": "Back", "right": "Right side"}
SIDE_TIP = "Photos of one side count once, and the sides add up"


class BuildingBox(QGroupBox):
    picking = pyqtSignal()
    """The user wants to click the building on the map."""

    def __init__(self, controller: SurveyController, commands: Commands, view: PhotoView) -> None:
        super().__init__("Building")
        self._controller, self._commands, self._view = controller, commands, view
        self._previous: int | None = None
        """The building that was last looked at in another photo."""
        self._shown: tuple[int | None, int | None] = None, None
        self.which, self.side, self.counts = choice({}), choice(SIDES), note()
        self.which.activated.connect(
            lambda: self._chose(partial(controller.go, controller.number(), self.which.currentData()))
        )
        self.side.setToolTip(SIDE_TIP)
        self.side.setMinimumContentsLength(len(SIDES[""]))
        self.side.activated.connect(
            lambda: self._chose(partial(set_photo_value, controller, "side", self.side.currentData() or None))
        )
        self.texts = {"address": hinted(QLineEdit(), "Address"), "note": hinted(QLineEdit(), "Note (N)")}
        for line in self.texts.values():
            line.editingFinished.connect(self.save_texts)
            line.returnPressed.connect(view.setFocus)
        commands.add(None, "Note", "N", self.texts["note"].setFocus)
        grades = tool_bar()
        for key, (grade, colour) in enumerate(GRADES.items()):
            commands.add_verdict(
                grades, grade.capitalize(), str(key), partial(self._grade, grade), colour
            ).setCheckable(True)
        commands.add(grades, "No grade", "X", partial(self._grade, None)).setIconText("No grade (X)")
        layout, first, last = (
            QVBoxLayout(self),
            row(self.which, self._mover(), self.side, self.counts),
            row(*self.texts.values()),
        )
        first.setStretch(0, 2)
        first.setStretch(3, 3)
        last.setStretch(0, 1)
        last.setStretch(1, 3)
        layout.addLayout(first)
        layout.addWidget(grades)
        layout.addLayout(last)

    def _mover(self) -> QToolButton:
        controller, menu = self._controller, QMenu(self)
        for name, key, act in (
            ("A building on the map", "B", self.picking.emit),
            (
                "The previous photo's building",
                "P",
                lambda: buildings.move(controller, self._view.selection, self._previous),
            ),
            ("A new building", "Shift+B", lambda: buildings.move_to_new(controller, self._view.selection)),
            ("Where its rays lead", "Shift+R", lambda: buildings.move(controller, self._view.selection, None)),
        ):
            self._commands.add(menu, name, key, act)
        self.mover = QToolButton()
        self.mover.setMenu(menu)
        self.mover.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return self.mover

    def _chose(self, act: partial[None]) -> None:
        """The keys go back to the photo, and not to the list that was used."""
        self._view.setFocus()
        act()

    def _grade(self, grade: str | None) -> None:
        self.save_texts()
        buildings.describe(self._controller, "grade", grade)

    def save_texts(self) -> None:
        """A text that cannot be saved stays in its field."""
        for name, line in self.texts.items():
            if line.isModified():
                line.setModified(False)
                if not buildings.describe(self._controller, name, (text := line.text()).strip() or None):
                    line.setText(text)
                    line.setModified(True)

    def refresh(self) -> None:
        controller = self._controller
        building, shown = controller.building, (controller.number(), controller.building_number())
        if shown[0] != self._shown[0] and self._shown[1] is not None:
            self._previous = self._shown[1]
        self.which.clear()
        for each in controller.buildings:
            self.which.addItem(buildings.title_of(each), each["building_id"])
        if building is None:
            self.which.addItem("None yet")
        self.which.setCurrentIndex(max(self.which.findData(shown[1]), 0))
        for grade in GRADES:
            self._commands[grade.capitalize()].setChecked(building is not None and word(building, "grade") == grade)
        for name, line in self.texts.items():
            if shown != self._shown or not line.isModified():
                line.setText("" if building is None else str(value(building, name) or ""))
        self._shown, damage = shown, "" if building is None else buildings.damage_in_words(building)
        self.counts.setText(damage and f"Damaged in all its photos: {damage}")
        own = [window for window in controller.windows if value(window, "building_id") == shown[1]]
        self.side.setVisible(building is not None and any(value(window, "aspect") is None for window in own))
        self.side.setCurrentIndex(max(self.side.findData(controller.photo and value(controller.photo, "side")), 0))
        self.show_selection()

    def show_selection(self) -> None:
        photo, count = self._controller.photo, len(self._view.selection)
        self.mover.setText(f"Move {'these windows' if count > 1 else 'this wall' if count else 'this photo'} to ")
        for action in self.mover.menu().actions():
            action.setEnabled(photo is not None and bool(value(photo, "width")))
        if self._previous is None:
            self._commands["The previous photo's building"].setEnabled(False)
