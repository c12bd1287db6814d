"""Works the QGIS window as a user does."""

import os
import resource
import signal
from contextlib import contextmanager, suppress

from qgis import utils
from qgis.core import NULL, QgsFeature, QgsGeometry, QgsPointXY, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtWidgets import QApplication

ENGINE_PYTHON = os.environ.get("MANSARD_PYTHON")
PARTS = "buildings", "faces", "edges", "corners"
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


def features(path, name):
    return list(QgsVectorLayer(f"{path}|layername={name}", name, "ogr").getFeatures())


def matches(outlines, found):
    shapes = [feature.geometry() for feature in found]
    return sum(
        any(true.intersection(shape).area() > 0.6 * true.combine(shape).area() for shape in shapes) for true in outlines
    )


def polygon_layer(shapes):
    layer = QgsVectorLayer(
        "Polygon?crs=EPSG:32631&field=fid:integer&field=owner:string&field=built:date", "own", "memory"
    )
    for shape in shapes:
        feature = QgsFeature(layer.fields())
        feature.setGeometry(shape)
        feature.setAttributes([7, "O'Neil", None])
        layer.dataProvider().addFeature(feature)
    return QgsProject.instance().addMapLayer(layer)


@contextmanager
def full_disk(room, pid=0):
    """No file can grow past so many bytes, for QGIS or for another process."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


class Driver:
    def __init__(self, qtbot):
        self.qtbot, self.canvas, self.errors = qtbot, utils.iface.mapCanvas(), []
        self.plugin = utils.plugins["mansard"]
        self.roof_controller, self.dock = self.plugin.roof_controller, self.plugin.dock
        self.run, self.results = self.dock.run, self.dock.results
        self.roof_controller.failed.connect(self.errors.append)
        self.remarks = []
        self.roof_controller.said.connect(self.remarks.append)
        self.dock.tabs.setCurrentIndex(0)
        self.run.footprints.setLayer(None)
        self.run.output.setFilePath("")
        self.choose(self.run.area.way, "layer")
        self.canvas.unsetMapTool(self.canvas.mapTool())

    def choose(self, box, key):
        box.setCurrentIndex(box.findData(key))

    def add(self, source, provider="gdal"):
        layer = QgsProject.instance().addMapLayer(QgsRasterLayer(str(source), "imagery", provider))
        self.qtbot.wait(50)
        self.canvas.setDestinationCrs(layer.crs())
        self.run.imagery.setLayer(layer)
        self.look_at(layer.extent())
        return layer

    def look_at(self, box):
        self.canvas.setExtent(box)
        self.qtbot.wait(50)

    def press(self, button):
        self.qtbot.waitUntil(button.isEnabled)
        self.qtbot.mouseClick(button, LEFT)

    def settle(self):
        from mansard.plugin.client.tasks import Task

        QApplication.processEvents()
        self.qtbot.waitUntil(lambda: not Task.running, timeout=180_000)

    def vectorize(self):
        self.press(self.run.start)
        self.settle()
        assert not self.errors, (self.errors[0], self.errors[0].log)
        return self.roof_controller.store.path

    def warm_engine(self):
        """Its process, started if need be."""
        self.roof_controller.warm_up("")
        self.settle()
        return self.plugin.engine.worker.process

    def use(self, tool):
        if not self.results.buttons[tool].isChecked():
            self.press(self.results.buttons[tool])
        self.settle()

    def _pixel(self, point):
        at = self.canvas.getCoordinateTransform().transform(
            point.asPoint() if isinstance(point, QgsGeometry) else QgsPointXY(*point)
        )
        return QPoint(round(at.x()), round(at.y()))

    def click(self, point, button=LEFT):
        self.qtbot.mouseClick(self.canvas.viewport(), button, pos=self._pixel(point))
        self.settle()

    def drag(self, start, end):
        view = self.canvas.viewport()
        self.qtbot.mousePress(view, LEFT, pos=self._pixel(start))
        move = QMouseEvent(
            QEvent.Type.MouseMove,
            QPointF(self._pixel(end)),
            Qt.MouseButton.NoButton,
            LEFT,
            Qt.KeyboardModifier.NoModifier,
        )
        QApplication.sendEvent(view, move)
        self.qtbot.mouseRelease(view, LEFT, pos=self._pixel(end))
        self.settle()

    def layer(self, name):
        (layer,) = QgsProject.instance().mapLayersByName(name)
        return layer

    def shown(self, name):
        return list(self.layer(name).getFeatures())

    def building(self, number):
        """Its features in each layer."""
        path = self.roof_controller.store.path
        return {name: [each for each in features(path, name) if each["building_id"] == number] for name in PARTS}

    @contextmanager
    def editing(self, name):
        """A session of QGIS's own edit mode."""
        (layer := self.layer(name)).startEditing()
        yield layer
        assert layer.commitChanges(), layer.commitErrors()
        self.settle()

    def add_notes(self, every=1):
        """A column `note` in each layer, which names the feature. A note that is there already is added to."""
        for name in PARTS:
            with self.editing(name) as layer:
                if "note" not in layer.fields().names():
                    layer.addAttribute(QgsVectorLayer("None?field=note:string(0)", "", "memory").fields()[0])
                for each in list(layer.getFeatures()):
                    if each["note"] or not each.id() % every:
                        note = f"{each['note'] or ''}{name[0]}{each.id()}"
                        layer.changeAttributeValue(each.id(), layer.fields().indexOf("note"), note)

    def contents(self, fields=None):
        """Each feature's shape, and its values that are not NULL; or else those of some fields."""

        def values(feature):
            named = zip(feature.fields().names(), feature.attributes())
            return [feature[name] for name in fields] if fields else {name: v for name, v in named if v != NULL}

        tables = {name: features(self.roof_controller.store.path, name) for name in PARTS}
        return {(name, f.id()): (f.geometry().asWkt(), values(f)) for name, own in tables.items() for f in own}
