"""Steps through the buildings that wait for a verdict."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtWidgets import QWidget

from ..editing.map_tool import Highlight, Tool
from ..widgets.area_picker import WAYS, AreaPicker
from ..widgets.basic import Status, button, column, row, scroll_to
from ..widgets.fields import choice
from ..widgets.review_keys import ReviewKeys
from .controller import RoofController
from .layers import confidence_of, set_threshold, threshold_of, verdict_of
from .review import Review, add_complete_area, judge
from .store import Store

FINISHED = "The area is finished, and is now the Train tab's “Complete in”. Add any missed roofs before you train."


class ReviewPanel(QWidget):
    def __init__(self, iface: Any, controller: RoofController, edit_tool: Tool) -> None:
        super().__init__()
        canvas = iface.mapCanvas()
        self._controller, self._is_finished = controller, False
        self.review: Review | None = None
        self.border, self.caption = Highlight(canvas, 1, 0), Status()
        self.area = AreaPicker(iface, choice({**WAYS, "layer": "Least confident first"}))
        self.area.way.setCurrentIndex(self.area.way.findData("layer"))
        self.area.setToolTip("Go through all the buildings by confidence, or through an area, nearest next")
        self.toggle = button("Review", self._toggle)
        self.toggle.setCheckable(True)
        actions = {
            "A": ("Accept", lambda: controller.in_turn(lambda store: self._judge(store, "accepted"))),
            "R": ("Reject", lambda: controller.in_turn(lambda store: self._judge(store, "rejected"))),
            "E": ("Edit", lambda: canvas.setMapTool(edit_tool)),
            "B": ("Back", lambda: controller.in_turn(lambda _: self._go(back=True))),
            "N": ("Next", lambda: controller.in_turn(lambda _: self._go())),
        }
        self.keys = ReviewKeys(canvas, self, actions)
        self.buttons = self.keys.buttons
        column(self, first := row(self.toggle, self.area), self.caption, self.keys)
        first.setStretch(1, 1)
        controller.switched.connect(self._stop)
        controller.changed.connect(self._refresh)
        self._stop()

    def _stop(self, words: str = "") -> None:
        self.review = None
        self.border.hide()
        self._refresh()
        self.caption.setText(words)

    def _toggle(self) -> None:
        store, is_starting = self._controller.store, not self.review
        self._stop()
        with self._controller.changing():
            if store and is_starting:
                if area := self.area.shape_in(store.crs):
                    # An area is only finished when the doubtful buildings have their verdicts too.
                    set_threshold(store.path, 0)
                    self.border.show(area, store.crs)
                self.review, self._is_finished = Review(store, area, threshold_of(store.path)), False
                self._go()
                scroll_to(self)

    def _judge(self, store: Store, verdict: str) -> None:
        if self.review:
            judge(store, [building] if (building := self.review.current()) else [], verdict)
            self._go()

    def _go(self, back: bool = False) -> None:
        if not (review := self.review):
            return
        if back:
            review.back()
        elif not review.forward():
            self._count(review)
            self._stop(FINISHED if review.area else "No building waits for a verdict.")
            return
        if building := review.current():
            self.keys.point_at(building.geometry(), review.store.crs, zoom=True)

    def _count(self, review: Review) -> int:
        if not (left := review.left()) and review.area and not self._is_finished:
            self._is_finished = True
            add_complete_area(review.store, review.area)
        return left

    def _refresh(self) -> None:
        review = self.review
        self.toggle.setEnabled(bool(self._controller.store))
        self.toggle.setChecked(bool(review))
        self.area.setEnabled(bool(self._controller.store and not review))
        self.keys.set_active(bool(review))
        with self._controller.guard():
            if review and review.visited:
                words = f"{self._count(review):,} left."
                if building := review.current():
                    words += f" This one: {verdict_of(building) or f'confidence {confidence_of(building):.2f}'}."
                    self.keys.point_at(building.geometry(), review.store.crs)
                self.caption.setText(words)

    def leave_map(self) -> None:
        self._stop()
        self.area.leave_map()
        self.keys.leave_map()
