"""A picture to zoom and pan, or a message in its place."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPixmap, QTransform
from qgis.PyQt.QtWidgets import QWidget

MOST_ZOOM = 16


def where(event: Any) -> QPointF:
    return QPointF(event.position() if hasattr(event, "position") else event.localPos())


class ZoomView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.view_from_photo = QTransform()
        self._frame, self._message, self._is_fitted = QRectF(), "", True
        self._pictures: list[QPixmap] = []
        """Each half as large as the one before."""

    def show_message(self, message: str) -> None:
        self._pictures, self._message = [], message
        self.update()

    def show_picture(self, picture: QPixmap, width: int, height: int) -> None:
        """The picture may be smaller than the photo, whose size this is."""
        self._pictures, self._frame = [picture], QRectF(0, 0, width, height)
        while (last := self._pictures[-1]).width() > 1200:
            self._pictures.append(last.scaledToWidth(last.width() // 2, Qt.TransformationMode.SmoothTransformation))
        self.fit()

    def has_picture(self) -> bool:
        return bool(self._pictures)

    def _fitting_scale(self) -> float:
        return float(min(self.width() / self._frame.width(), self.height() / self._frame.height()))

    def _look(self, scale: float, point: QPointF, at: QPointF) -> None:
        """Shows a point of the photo at a place in the view."""
        shift, self._is_fitted = at - point * scale, False
        self.view_from_photo = QTransform(scale, 0, 0, scale, shift.x(), shift.y())
        self.update()

    def fit(self) -> None:
        if self._pictures:
            self._look(self._fitting_scale(), self._frame.center(), QRectF(self.rect()).center())
        self._is_fitted = True

    def resizeEvent(self, event: Any) -> None:
        if self._is_fitted:
            self.fit()

    def _in_photo(self, at: QPointF) -> QPointF:
        return self.view_from_photo.inverted()[0].map(at)

    def wheelEvent(self, event: Any) -> None:
        if self._pictures:
            scale, least = self.view_from_photo.m11() * 1.002 ** event.angleDelta().y(), self._fitting_scale()
            self._look(min(scale, max(MOST_ZOOM, least)), self._in_photo(where(event)), where(event))
            if scale <= least:
                self.fit()

    def paint_over(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, event: Any) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(32, 34, 37))
            painter.setPen(QColor("white"))
            if not self._pictures:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(20, 20, -20, -20), flags, self._message)
                return
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            target = self.view_from_photo.mapRect(self._frame)
            enough = [each for each in self._pictures if each.width() >= target.width() * self.devicePixelRatioF()]
            picture = enough[-1] if enough else self._pictures[0]
            painter.drawPixmap(target, picture, QRectF(picture.rect()))
            self.paint_over(painter)
