"""The upper half of the Roofs tab: what to vectorize, and the button that does it."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsRasterLayer
from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtWidgets import QWidget

from ...durations import duration
from ..client.environment import engine_python
from ..client.imagery import WEB_METRES, Imagery
from ..client.tasks import delay
from ..client.vectors import Vectors
from ..common import PluginError, remember, setting
from ..files import new_output
from ..geometry import ruler
from ..widgets.area_picker import WAYS, AreaPicker
from ..widgets.band_picker import BandPicker, StretchField
from ..widgets.basic import Status, TaskBar, button, confirmed, form, note, row, section
from ..widgets.fields import LAYERS, OutputField, layer_box, remembered_choice
from ..widgets.model_picker import ModelPicker
from .controller import RoofController
from .measuring.elevation import elevation_box, elevation_files
from .request import DETAILS, RoofRequest

ASK_FROM_SECONDS, GUESSED_SECONDS_PER_KM2 = 600, 40.0
FOOTPRINTS = "Polygons that say which buildings exist. Their attributes carry over."
UPDATE = "Run again into the open results. All that you have reviewed, drawn or noted stays."
MORE = "More options"


class RunPanel(QWidget):
    def __init__(self, iface: Any, controller: RoofController) -> None:
        super().__init__()
        self._controller = controller
        self.imagery = layer_box(LAYERS.RasterLayer)
        self.footprints = layer_box(LAYERS.PolygonLayer, FOOTPRINTS, "None: find the buildings")
        self.resolution = QgsDoubleSpinBox()
        self.resolution.setRange(0.05, 1.0)
        self.resolution.setSingleStep(0.05)
        self.resolution.setSuffix(" m a pixel")
        self.resolution.setClearValue(WEB_METRES)
        self.resolution.setValue(setting("web_metres", WEB_METRES))
        self.resolution.valueChanged.connect(lambda metres: remember("web_metres", metres))
        self.bands, self.stretch, self.elevation = BandPicker(), StretchField(), elevation_box()
        for picker in self.bands, self.stretch:
            self.imagery.layerChanged.connect(picker.follow)
            picker.follow(self.imagery.currentLayer())
        self.area, self.model = AreaPicker(iface, remembered_choice("area", WAYS, "view")), ModelPicker()
        self.detail = remembered_choice("detail", DETAILS, "main")
        self.output = OutputField("A new GeoPackage")
        self.estimate, self.progress, self.outcome = note(), TaskBar(), Status()
        self.start = button("Vectorize roofs", self._start, "mActionStart")
        self.update_results = button("Update results", lambda: self._start(is_update=True), "mActionRefresh", UPDATE)
        self._form = form(
            options := QWidget(),
            ("Bands", self.bands),
            ("Stretch", self.stretch),
            ("Fetch at", self.resolution),
            ("Footprints", self.footprints),
            ("Elevation", self.elevation),
            ("Save to", self.output),
        )
        self.more = section(MORE, options, "more_options", is_collapsed=True)
        form(
            self,
            ("Imagery", self.imagery),
            ("Area", self.area),
            ("Detail", self.detail),
            ("Model", self.model),
            self.model.terms,
            self.more,
            self.estimate,
            row(self.start, self.update_results),
            self.progress,
            self.outcome,
        )
        self._soon = delay(30, self._refresh)
        for signal in self.imagery.layerChanged, self.area.changed, controller.changed:
            signal.connect(self._refresh_soon)
        for box in self.footprints, self.elevation:
            box.layerChanged.connect(self._refresh_soon)
        controller.ended.connect(self.outcome.setText)
        controller.switched.connect(self._forget_outcome)
        self._refresh()

    def _forget_outcome(self) -> None:
        if not self._controller.run:
            self.outcome.setText("")

    def _refresh_soon(self) -> None:
        self._soon.start()

    def layer(self) -> QgsRasterLayer:
        if not self.imagery.currentLayer():
            raise PluginError("Add an imagery layer to the project.")
        return self.imagery.currentLayer()

    def request(self, area: QgsGeometry) -> RoofRequest:
        """For an area in the imagery's CRS."""
        engine_python()
        imagery, elevation = self.imagery_of(self.layer()), elevation_files(self.elevation.currentLayer())
        return RoofRequest(imagery, area, self.detail.currentData(), self.model.model(), elevation=elevation)

    def imagery_of(self, layer: QgsRasterLayer) -> Imagery:
        """With the bands and the stretch that are set here, if they are for that layer."""
        imagery = Imagery(layer, self.resolution.value())
        if layer is self.imagery.currentLayer():
            imagery.bands, imagery.stretch = self.bands.chosen() or imagery.bands, self.stretch.chosen()
        return imagery

    def _size(self) -> tuple[float, str]:
        """The seconds that the area should take, and that in words."""
        km2 = ruler(self.layer().crs()).measureArea(self.area.area(self.layer()).densifyByCount(8)) / 1e6
        seconds = km2 * setting("seconds_per_km2", GUESSED_SECONDS_PER_KM2)
        area = f"{max(km2, 0.001):,.{3 if km2 < 10 else 0}f} km²"
        return seconds, f"{area}: roughly {duration(seconds)}, if it is built up like a suburb."

    def _refresh(self) -> None:
        layer = self.imagery.currentLayer()
        is_file = bool(layer) and layer.providerType() == "gdal"
        is_deep = is_file and layer.dataProvider().dataTypeSize(1) > 1
        for field, shown in (
            (self.resolution, bool(layer) and not is_file),
            (self.bands, is_file),
            (self.stretch, is_deep),
        ):
            field.setVisible(shown)
            self._form.labelForField(field).setVisible(shown)
        chosen = {"footprints": self.footprints.currentLayer(), "elevation": self.elevation.currentLayer()}
        in_use = ", ".join(name for name, own in chosen.items() if own is not None)
        self.more.setTitle(f"{MORE}: with {in_use}" if in_use else MORE)
        try:
            self.estimate.setText(self._size()[1])
            self._enable(not self._controller.run)
        except PluginError as error:
            self.estimate.setText(str(error))
            self._enable(False)

    def _enable(self, is_ready: bool) -> None:
        self.start.setEnabled(is_ready)
        self.update_results.setEnabled(is_ready and bool(self._controller.store))

    def _start(self, is_update: bool = False) -> None:
        with self._controller.changing():
            request, (seconds, size) = self.request(self.area.area(self.layer())), self._size()
            if seconds > ASK_FROM_SECONDS and not confirmed(self, f"{size} Start?"):
                return
            if layer := self.footprints.currentLayer():
                request.footprints = Vectors(layer)
            if is_update and (store := self._controller.store):
                task = self._controller.update(store, request)
            else:
                task = self._controller.vectorize(request, self.output.new_file(new_output()))
            self.progress.follow(task, self.outcome)
            self._enable(False)
