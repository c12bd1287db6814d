"""Works the photo viewer as a user does."""

from driver import LEFT, features
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
)
from qgis.PyQt.QtCore import QEvent, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtWidgets import QApplication

PLAIN, NO_BUTTON = Qt.KeyboardModifier.NoModifier, Qt.MouseButton.NoButton


def on_map(app, feature, east=0, north=0):
    from mansard.plugin.geometry import reprojected

    crs = QgsCoordinateReferenceSystem("EPSG:4326"), app.canvas.mapSettings().destinationCrs()
    point = reprojected(feature.geometry().centroid(), *crs).asPoint()
    return point.x() + east, point.y() + north


def windows(path, number=1):
    return {window.id(): window for window in features(path, "windows") if window["photo_id"] == number}


class Hand:
    """Works the viewer, in the photo's pixels."""

    def __init__(self, app, viewer):
        self.app, self.viewer, self.view = app, viewer, viewer.view

    def pixel(self, point):
        point = point.asPoint().toQPointF() if isinstance(point, QgsGeometry) else QPointF(*point)
        return self.view.view_from_photo.map(point).toPoint()

    def click(self, point, keys=PLAIN):
        self.app.qtbot.mouseClick(self.view, LEFT, keys, self.pixel(point))
        self.app.settle()

    def drag(self, start, end, keys=PLAIN):
        start, end = self.pixel(start), self.pixel(end)
        self.app.qtbot.mousePress(self.view, LEFT, keys, start)
        QApplication.sendEvent(self.view, QMouseEvent(QEvent.Type.MouseMove, QPointF(end), NO_BUTTON, LEFT, keys))
        self.app.qtbot.mouseRelease(self.view, LEFT, keys, end)
        self.app.settle()

    def do(self, command):
        assert self.viewer.commands[command].isEnabled()
        self.viewer.commands[command].trigger()
        self.app.settle()

    def press(self, key, keys=PLAIN):
        """Through the window's shortcuts, as from a keyboard."""
        # Without a screen, no window manager activates a window that is shown for the second time.
        QApplication.setActiveWindow(self.viewer)
        self.app.qtbot.keyClick(self.viewer.focusWidget(), key, keys)
        self.app.settle()
