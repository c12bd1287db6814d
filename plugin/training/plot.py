"""The live plot of a run."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

LOSS, SCORE = QColor(217, 119, 6), QColor(37, 135, 230)
Curve = list[list[float]]
"""Seconds and values."""


class Plot(QWidget):
    """The loss on the left axis, and on the right the score on the held-out labels."""

    def __init__(self) -> None:
        super().__init__()
        self.losses: Curve = []
        self.scores: Curve = []
        self._budget = 1.0
        self.setMinimumHeight(9 * self.fontMetrics().height())

    def show_curves(self, losses: Curve, scores: Curve, budget: float) -> None:
        self.losses, self.scores, self._budget = losses, scores, budget
        self.update()

    def _curve(self, painter: QPainter, frame: QRectF, curve: Curve, is_score: bool) -> None:
        values, line = [value for _, value in curve], self.fontMetrics().height()
        room = 0.1 * (max(values) - min(values)) + (1 if is_score else 0.01)
        low, high = max(min(values) - room, 0), min(max(values) + room, 100 if is_score else float("inf"))
        points = [
            QPointF(
                frame.left() + frame.width() * min(seconds / self._budget, 1),
                frame.bottom() - frame.height() * (value - low) / (high - low),
            )
            for seconds, value in curve
        ]
        painter.setPen(QPen(SCORE if is_score else LOSS, 1.5))
        painter.drawPolyline(QPolygonF(points))
        side = Qt.AlignmentFlag.AlignRight if is_score else Qt.AlignmentFlag.AlignLeft
        axis, digits = QRectF(0, frame.top(), self.width(), frame.height()), 0 if is_score else 2
        painter.drawText(axis, side | Qt.AlignmentFlag.AlignTop, f"{high:.{digits}f}")
        painter.drawText(axis, side | Qt.AlignmentFlag.AlignBottom, f"{low:.{digits}f}")
        title = f"Score {values[-1]:.1f}, before {values[0]:.1f}" if is_score else "Loss"
        painter.drawText(QRectF(0, 0, self.width(), line), side, title)
        if is_score:
            painter.setBrush(SCORE)
            for point in points:
                painter.drawEllipse(point, 2, 2)
            painter.setPen(QPen(SCORE, 1, Qt.PenStyle.DotLine))
            painter.drawLine(points[0], QPointF(frame.right(), points[0].y()))

    def paintEvent(self, event: Any) -> None:
        painter, line = QPainter(self), self.fontMetrics().height()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        side = self.fontMetrics().horizontalAdvance("0.000")
        frame = QRectF(self.rect()).adjusted(side, 1.2 * line, -side, -1.1 * line)
        painter.fillRect(frame, self.palette().base())
        below = QRectF(frame.left(), frame.bottom(), frame.width(), 1.1 * line)
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, "0")
        painter.drawText(below, Qt.AlignmentFlag.AlignRight, f"{self._budget / 60:.3g} min")
        for curve in filter(None, (self.losses, self.scores)):
            self._curve(painter, frame, curve, curve is self.scores)
