"""`mansard:trainroofs` and `mansard:trainwindows`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputFolder,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorLayer,
)

from ..client.engine import Message
from ..client.imagery import WEB_METRES
from ..common import PluginError, setting
from ..geometry import area_on
from ..training.run import Run
from ..training.skipped import show_skipped
from ..training.sources import LABEL_KINDS, RoofSources, WindowSources
from ..widgets.band_picker import parse_stretch
from .base import Algorithm
from .parameters import POLYGONS, Values, detail, folder, polygons

HELP = """
<p>Some labels are held out, and the log says whether the new model is better on them, or how many more it would take
to tell. The model joins the list in the Train tab, where a cancelled run can also be resumed.</p>
"""


class TrainAlgorithm(Algorithm):
    if_cancelled = "The Train tab can resume the run."

    def label_inputs(self) -> list[Any]:
        raise NotImplementedError

    def sources(self, values: Values) -> RoofSources | WindowSources:
        raise NotImplementedError

    def inputs(self) -> list[Any]:
        decimal = QgsProcessingParameterNumber.Type.Double
        return [
            *self.label_inputs(),
            folder("BASE", "Model to start from, in place of the bundled one"),
            QgsProcessingParameterNumber("MINUTES", "Minutes", decimal, 10, False, 0.01, 6000),
            QgsProcessingParameterString("NAME", "Name of the new model", optional=True),
        ]

    def outputs(self) -> list[Any]:
        return [
            QgsProcessingOutputFolder("MODEL", "Model"),
            QgsProcessingOutputBoolean("BETTER", "Is better than its base"),
            QgsProcessingOutputNumber("MORE_LABELS", "Labels still needed to tell"),
            QgsProcessingOutputString("VERDICT", "Verdict"),
        ]

    def take(self, values: Values) -> None:
        name, minutes = values.get("NAME", "String"), values.get("MINUTES", "Double")
        self._run = Run.new(self.sources(values), name, minutes, values.path("BASE"))
        self._labels: Message = {}

    def work(self, context: Any, feedback: Any) -> dict[str, Any]:
        def on_message(message: Message) -> None:
            if message["type"] == "labels":
                self._labels = message
                feedback.pushInfo(message["text"])
            else:
                feedback.setProgress(100 * message["share"])

        model = self._run.send(on_message, feedback.isCanceled)
        feedback.pushInfo(verdict := model.entry("verdict", "text"))
        return {
            "MODEL": str(model.folder),
            "BETTER": model.entry("verdict", "better"),
            "MORE_LABELS": model.entry("verdict", "more_labels"),
            "VERDICT": verdict,
        }

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        if context.project() and self._labels.get("skipped"):
            show_skipped(self._labels["skipped"], self._labels["crs"])
        return {}


class TrainRoofsAlgorithm(TrainAlgorithm):
    key, title = "trainroofs", "Train a model for roofs"
    about = f"""<p>Fine-tunes on roofs that you have reviewed, or on a layer of footprints, roof faces or roof edges.
    Only the <b>complete</b> area or extent, in which every building has a label, shows the model what is not a
    building.</p>{HELP}"""

    def label_inputs(self) -> list[Any]:
        return [
            QgsProcessingParameterRasterLayer("INPUT", "Imagery"),
            QgsProcessingParameterVectorLayer("LABELS", "Labels", [POLYGONS, QgsProcessing.SourceType.TypeVectorLine]),
            QgsProcessingParameterEnum(
                "POLYGONS", "Polygons are", list(LABEL_KINDS), defaultValue="auto", usesStaticStrings=True
            ),
            detail(),
            polygons("AREA", "Complete area"),
            QgsProcessingParameterExtent("EXTENT", "Complete extent", optional=True),
            QgsProcessingParameterString("STRETCH", "Values of black and white, such as 120,1600", optional=True),
        ]

    def sources(self, values: Values) -> RoofSources:
        imagery = values.imagery(setting("web_metres", WEB_METRES))
        imagery.stretch = parse_stretch(values.get("STRETCH", "String"))
        if (labels := values.get("LABELS", "VectorLayer")) is None:
            raise PluginError(self.invalidSourceError(values.parameters, "LABELS"))
        area = values.area(imagery)
        complete = None if area is None else area_on(imagery.extent, imagery.crs, area, imagery.crs)
        return RoofSources(
            imagery, labels, values.get("POLYGONS", "EnumString"), complete, values.get("DETAIL", "EnumString")
        )


class TrainWindowsAlgorithm(TrainAlgorithm):
    key, title = "trainwindows", "Train a model for windows"
    about = f"""<p>Fine-tunes on a GeoPackage from the Façades tab, a COCO file, or the folder of the LabelMe file or
    mask that you choose. Masks need the folder of their <b>photos</b>.</p>{HELP}"""

    def label_inputs(self) -> list[Any]:
        return [QgsProcessingParameterFile("LABELS", "Labels"), folder("PHOTOS", "Photos, if not where the labels say")]

    def sources(self, values: Values) -> WindowSources:
        return WindowSources(values.path("LABELS"), values.path("PHOTOS"))
