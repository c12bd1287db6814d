"""The windows on a photo, to select, reshape and draw."""

from __future__ import annotations

from typing import Any, NamedTuple

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF

from ...editing.map_tool import DRAG_PX, LEFT, RIGHT
from ..layers import COLOURS
from ..quads import Quad
from .zoom_view import ZoomView, where

GRAB_PX, LABEL_FROM_PX = 9, 40
MORE = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class Shape(NamedTuple):
    corners: Quad
    condition: str
    label: str
    is_elsewhere: bool
    """Whether it is of another building than the current one, or of none."""


def colour_of(condition: str, alpha: int = 255) -> QColor:
    return QColor(*map(int, COLOURS.get(condition, COLOURS["unassessed"]).split(",")), alpha)


class PhotoView(ZoomView):
    reshaped = pyqtSignal(object, object)
    """A window's id and its corners."""
    drawn = pyqtSignal(object)
    selected = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.shapes: dict[int, Shape] = {}
        self.selection: set[int] = set()
        self.candidate: list[tuple[float, float]] | None = None
        """The corners so far, while windows are being added."""
        self._pressed: QPointF | None = None
        self._cursor, self._drag = QPointF(), ""
        self._grabbed: tuple[int, int] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(320, 240)

    def show_message(self, message: str) -> None:
        super().show_message(message)
        self._pressed, self.selection = None, set()
        self.set_drawing(self.candidate is not None)

    def set_drawing(self, is_drawing: bool) -> None:
        self.candidate = [] if is_drawing else None
        self.update()

    def select(self, ids: set[int]) -> None:
        self.selection = ids & set(self.shapes)
        self.selected.emit()
        self.update()

    def _corner_at(self, at: QPointF) -> tuple[float, float]:
        point = self._in_photo(at)
        return min(max(point.x(), 0), self._frame.width()), min(max(point.y(), 0), self._frame.height())

    def _outline(self, corners: Quad) -> QPolygonF:
        return self.view_from_photo.map(QPolygonF([QPointF(*corner) for corner in corners]))

    def _handle(self, at: QPointF) -> tuple[int, int] | None:
        """The window and corner within reach; the selected windows' first, since neighbours may share a place."""
        near = [
            (key not in self.selection, distance, key, corner)
            for key, shape in self.shapes.items()
            for corner, point in enumerate(shape.corners)
            if (distance := QLineF(self.view_from_photo.map(QPointF(*point)), at).length()) < GRAB_PX
        ]
        return min(near)[2:] if near and self.candidate is None else None

    def _corners(self, key: int) -> Quad:
        """As they are, or as they are being dragged."""
        corners = list(self.shapes[key].corners)
        if self._drag == "corner" and self._grabbed and self._grabbed[0] == key:
            corners[self._grabbed[1]] = self._corner_at(self._cursor)
        return corners

    def mousePressEvent(self, event: Any) -> None:
        if event.button() == RIGHT:
            self.set_drawing(self.candidate is not None)
        elif self.has_picture():
            self._pressed = self._cursor = where(event)
            self._grabbed = self._handle(self._pressed) if event.button() == LEFT else None

    def mouseMoveEvent(self, event: Any) -> None:
        last, self._cursor = self._cursor, where(event)
        if self._pressed is None:
            is_exact = self.candidate is not None or self._handle(self._cursor)
            self.setCursor(Qt.CursorShape.CrossCursor if is_exact else Qt.CursorShape.ArrowCursor)
        elif not self._drag and QLineF(self._pressed, self._cursor).length() >= DRAG_PX:
            self._drag = "box" if event.modifiers() & MORE else "corner" if self._grabbed else "pan"
        if self._drag == "pan":
            self._look(self.view_from_photo.m11(), self._in_photo(last), self._cursor)
        if self._drag or self.candidate:
            self.update()

    def mouseReleaseEvent(self, event: Any) -> None:
        pressed, drag, self._pressed, self._cursor = self._pressed, self._drag, None, where(event)
        moved = self._grabbed[0] if drag == "corner" and self._grabbed and self._grabbed[0] in self.shapes else None
        corners, self._drag = [] if moved is None else self._corners(moved), ""
        if moved is not None:
            self.select({moved})
            self.reshaped.emit(moved, corners)
        elif drag == "box":
            box = QRectF(pressed, self._cursor).normalized()
            bounds = {key: self._outline(shape.corners).boundingRect() for key, shape in self.shapes.items()}
            self.select(self.selection | {key for key in bounds if box.contains(bounds[key].center())})
        elif pressed is not None and not drag and event.button() == LEFT:
            self._click(bool(event.modifiers() & MORE))
        self.update()

    def _click(self, is_adding: bool) -> None:
        if self.candidate is None:
            outlines = {key: self._outline(shape.corners) for key, shape in self.shapes.items()}
            hit = [key for key in outlines if outlines[key].containsPoint(self._cursor, Qt.FillRule.OddEvenFill)]
            smallest = set(sorted(hit, key=lambda key: outlines[key].boundingRect().width())[:1])
            self.select(self.selection ^ smallest if is_adding else smallest)
            return
        self.candidate.append(self._corner_at(self._cursor))
        if len(self.candidate) == 4:
            corners, self.candidate = self.candidate, []
            self.drawn.emit(corners)

    def _paint_window(self, painter: QPainter, key: int, shape: Shape) -> None:
        outline, is_selected = self._outline(self._corners(key)), key in self.selection
        painter.setBrush(colour_of(shape.condition, 80 if shape.condition in ("damaged", "missing") else 20))
        for colour, width in (QColor("white"), 6), (colour_of(shape.condition), 2):
            if is_selected or width == 2:
                is_dashed = shape.is_elsewhere and width == 2
                painter.setPen(QPen(colour, width, Qt.PenStyle.DotLine if is_dashed else Qt.PenStyle.SolidLine))
                painter.drawPolygon(outline)
        painter.setPen(QColor("black"))
        painter.setBrush(QColor("white"))
        for corner in outline if is_selected else ():
            painter.drawEllipse(corner, 4.5, 4.5)
        if shape.label and (bounds := outline.boundingRect()).height() > LABEL_FROM_PX:
            box = QRectF(painter.fontMetrics().boundingRect(shape.label)).adjusted(-3, 0, 3, 0)
            box.moveCenter(QPointF(bounds.center().x(), bounds.bottom() + box.height() / 2 + 3))
            painter.fillRect(box, QColor(0, 0, 0, 150))
            painter.setPen(QColor("white"))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, shape.label)

    def paint_over(self, painter: QPainter) -> None:
        for key in sorted(self.shapes, key=self.selection.__contains__):
            self._paint_window(painter, key, self.shapes[key])
        painter.setPen(QPen(QColor(255, 0, 200), 2))
        painter.setBrush(QColor(255, 0, 200, 30))
        if self.candidate:
            painter.drawPolygon(self._outline([*self.candidate, self._corner_at(self._cursor)]))
        if self._drag == "box" and self._pressed is not None:
            painter.drawRect(QRectF(self._pressed, self._cursor))
