"""`mansard:trainroofs` and `mansard:trainwindows`."""

from __future__ import annotations

import os
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputFolder,
    QgsProcessingOutputString,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorLayer,
)

from ..common import CancelledError, PluginError, setting
from ..core.client import Message
from ..core.imagery import WEB_METRES, Imagery
from ..core.request import DETAILS, area_on
from ..training.run import Run
from ..training.skipped import show_skipped
from ..training.sources import LABEL_KINDS, RoofSources, WindowSources
from .errors import plain_errors

FOLDER = QgsProcessingParameterFile.Behavior.Folder
HELP = """
<p>Some labels are kept aside, and the log says whether the new model is better on them. It joins the list in the
Train tab, where a cancelled run can also be resumed.</p>
"""


class TrainAlgorithm(QgsProcessingAlgorithm):
    kind, about = "", ""

    def createInstance(self) -> TrainAlgorithm:
        return type(self)()

    def name(self) -> str:
        return f"train{self.kind}"

    def displayName(self) -> str:
        return f"Train a model for {self.kind}"

    def shortHelpString(self) -> str:
        return " ".join(f"<p>{self.about}</p>{HELP}".split())

    def inputs(self) -> list[Any]:
        raise NotImplementedError

    def sources(self, parameters: dict[str, Any], context: Any) -> RoofSources | WindowSources:
        raise NotImplementedError

    def initAlgorithm(self, config: Any = None) -> None:
        decimal = QgsProcessingParameterNumber.Type.Double
        for parameter in (
            *self.inputs(),
            QgsProcessingParameterFile(
                "BASE", "Model to start from, in place of the bundled one", FOLDER, optional=True
            ),
            QgsProcessingParameterNumber("MINUTES", "Minutes", decimal, 10, False, 0.01, 6000),
            QgsProcessingParameterString("NAME", "Name of the new model", optional=True),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputFolder("MODEL", "Model"))
        self.addOutput(QgsProcessingOutputBoolean("BETTER", "Is better than its base"))
        self.addOutput(QgsProcessingOutputString("VERDICT", "Verdict"))

    def prepareAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> bool:
        with plain_errors(feedback):
            self._run = Run.new(
                self.sources(parameters, context),
                self.parameterAsString(parameters, "NAME", context),
                self.parameterAsDouble(parameters, "MINUTES", context),
                (base := self.parameterAsFile(parameters, "BASE", context)) and os.path.abspath(base),
            )
        self._labels: Message = {}
        return True

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        def on_message(message: Message) -> None:
            if message["type"] == "labels":
                self._labels = message
                feedback.pushInfo(message["text"])
            else:
                feedback.setProgress(100 * message["share"])

        with plain_errors(feedback):
            try:
                model = self._run.send(on_message, feedback.isCanceled)
            except CancelledError:
                raise QgsProcessingException("Cancelled. The Train tab can resume the run.") from None
        feedback.pushInfo(verdict := model.entry("verdict", "text"))
        return {"MODEL": str(model.folder), "BETTER": model.entry("verdict", "better"), "VERDICT": verdict}

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        if context.project() and self._labels.get("skipped"):
            show_skipped(self._labels["skipped"], self._labels["crs"])
        return {}


class TrainRoofsAlgorithm(TrainAlgorithm):
    kind = "roofs"
    about = """Fine-tunes on roofs that you have reviewed, or on a layer of footprints, roof faces or roof edges. Only
    the <b>complete</b> area or extent, in which every building has a label, teaches what is not a building."""

    def inputs(self) -> list[Any]:
        polygons, lines = QgsProcessing.SourceType.TypeVectorPolygon, QgsProcessing.SourceType.TypeVectorLine
        return [
            QgsProcessingParameterRasterLayer("INPUT", "Imagery"),
            QgsProcessingParameterVectorLayer("LABELS", "Labels", [polygons, lines]),
            QgsProcessingParameterEnum(
                "POLYGONS", "Polygons are", list(LABEL_KINDS), defaultValue="auto", usesStaticStrings=True
            ),
            QgsProcessingParameterEnum("DETAIL", "Detail", list(DETAILS), defaultValue="main", usesStaticStrings=True),
            QgsProcessingParameterFeatureSource("AREA", "Complete area", [polygons], optional=True),
            QgsProcessingParameterExtent("EXTENT", "Complete extent", optional=True),
        ]

    def sources(self, parameters: dict[str, Any], context: Any) -> RoofSources:
        if not (layer := self.parameterAsRasterLayer(parameters, "INPUT", context)):
            raise PluginError(self.invalidRasterError(parameters, "INPUT"))
        if (labels := self.parameterAsVectorLayer(parameters, "LABELS", context)) is None:
            raise PluginError(self.invalidSourceError(parameters, "LABELS"))
        imagery, area = Imagery(layer, setting("web_metres", WEB_METRES)), None
        if parameters.get("EXTENT"):
            area = self.parameterAsExtentGeometry(parameters, "EXTENT", context, imagery.crs)
        if (source := self.parameterAsSource(parameters, "AREA", context)) is not None:
            source.setInvalidGeometryCheck(QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck)
            wanted = QgsFeatureRequest().setDestinationCrs(imagery.crs, context.transformContext())
            polygons = QgsGeometry.unaryUnion(
                [feature.geometry().makeValid() for feature in source.getFeatures(wanted)]
            )
            area = polygons if area is None else polygons.intersection(area)
        return RoofSources(
            imagery,
            labels,
            self.parameterAsEnumString(parameters, "POLYGONS", context),
            None if area is None else area_on(imagery.extent, imagery.crs, area, imagery.crs),
            self.parameterAsEnumString(parameters, "DETAIL", context),
        )


class TrainWindowsAlgorithm(TrainAlgorithm):
    kind = "windows"
    about = """Fine-tunes on a GeoPackage from the Façades tab, a COCO file, or the folder of the LabelMe file or mask
    that you choose. Masks need the folder of their <b>photos</b>."""

    def inputs(self) -> list[Any]:
        return [
            QgsProcessingParameterFile("LABELS", "Labels"),
            QgsProcessingParameterFile("PHOTOS", "Photos, if not where the labels say", FOLDER, optional=True),
        ]

    def sources(self, parameters: dict[str, Any], context: Any) -> WindowSources:
        return WindowSources(*(self.parameterAsFile(parameters, name, context) for name in ("LABELS", "PHOTOS")))
