"""Steps through the changes that wait for a verdict, largest first."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsFeatureRequest
from qgis.PyQt.QtWidgets import QWidget

from ...editing.features import value
from ...editing.observer import LayerObserver
from ...editing.transaction import Edit
from ...editing.writer import Writer
from ...widgets.basic import Status, button, column, scroll_to
from ...widgets.review_keys import ReviewKeys
from .layer import LAYER

WAITING = "change IN ('new', 'gone', 'changed') AND review IS NULL"


class ChangesReview(QWidget):
    def __init__(self, iface: Any, observer: LayerObserver) -> None:
        super().__init__()
        self._observer, self._position = observer, 0
        self._writer: Writer | None = None
        self._turns: list[int] = []
        self.toggle, self.caption = button("Review the changes", self._toggle), Status()
        self.toggle.setCheckable(True)
        actions = {
            "A": ("Accept", lambda: self._judge("accepted")),
            "R": ("Reject", lambda: self._judge("rejected")),
            "U": ("Undo", self._undo),
            "B": ("Back", lambda: self._go(max(self._position - 1, 0))),
            "N": ("Next", lambda: self._go(self._position + 1)),
        }
        self.keys = ReviewKeys(iface.mapCanvas(), self, actions)
        column(self, self.toggle, self.caption, self.keys)
        self.follow(None)

    def follow(self, path: Path | None) -> None:
        if not self._writer or self._writer.path != path:
            self._writer = None
            self.stop()
            self._writer = Writer(path, [LAYER]) if path else None
        self.toggle.setEnabled(bool(self._writer))

    def stop(self, words: str = "") -> None:
        self._turns = []
        self.toggle.setChecked(False)
        self.keys.set_active(False)
        self.caption.setText(words)

    def hideEvent(self, event: Any) -> None:
        """The keys must not judge changes while the user works on something else."""
        if not event.spontaneous():
            self.stop()

    def _waiting(self, writer: Writer) -> list[int]:
        request = QgsFeatureRequest().setFilterExpression(WAITING).addOrderBy("area_m2", False)
        request.setFlags(QgsFeatureRequest.Flag.NoGeometry)
        return [feature.id() for feature in writer.layers[LAYER].getFeatures(request)]

    def _toggle(self) -> None:
        if self._turns or not self._writer:
            self.stop()
            return
        self._turns = self._waiting(self._writer)
        self.keys.set_active(True)
        self._go(0)
        scroll_to(self)

    def _go(self, position: int) -> None:
        if not (writer := self._writer):
            return
        self._position, layer, left = position, writer.layers[LAYER], len(self._waiting(writer))
        if position >= len(self._turns):
            self.stop(f"That was the last change. You skipped {left:,}." if left else "No change waits for a verdict.")
        elif (change := layer.getFeature(self._turns[position])).hasGeometry():
            facts = f"{change['change']}, {value(change, 'area_m2') or 0:,.0f} m²"
            self.caption.setText(f"{left:,} left. This one: {facts}, {value(change, 'review') or 'no verdict yet'}.")
            self.keys.point_at(change.geometry(), layer.crs(), zoom=True)
        else:
            del self._turns[position]
            self._go(position)

    def _judge(self, verdict: str) -> None:
        with self._observer.guard():
            if self._writer:
                self._writer.edit([Edit(LAYER, fid := self._turns[self._position], {}, {"review": verdict})], fid)
                self._go(self._position + 1)

    def _undo(self) -> None:
        with self._observer.guard():
            if self._writer and (step := self._writer.undo()):
                if step.subject not in self._turns:
                    self._turns.insert(self._position, step.subject)
                self._go(self._turns.index(step.subject))
