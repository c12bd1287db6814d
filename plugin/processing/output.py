"""The GeoPackage that an algorithm writes, and its way into the project."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import QgsProcessing, QgsProcessingContext, QgsProcessingLayerPostProcessorInterface

from ..common import PluginError
from ..editing.layers import Mark
from ..files import is_in_project, new_output
from .parameters import Values


class Styler(QgsProcessingLayerPostProcessorInterface):
    """QGIS deletes a post-processor with its layer's details, so each layer gets its own, and Python must keep it."""

    alive: ClassVar[deque[Styler]] = deque(maxlen=1000)

    def __init__(self, role: str, mark: Mark) -> None:
        super().__init__()
        self._role, self._mark = role, mark
        Styler.alive.append(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self._mark(layer, self._role)


class Output:
    """From the parameters OUTPUT, OVERWRITE, LOAD and, if the algorithm has it, UPDATE."""

    def __init__(self, values: Values) -> None:
        self.overwrite = values.get("OVERWRITE", "Boolean")
        can_update = bool(values.algorithm.parameterDefinition("UPDATE"))
        self.update = can_update and values.get("UPDATE", "Boolean")
        if self.update and self.overwrite:
            raise PluginError("Choose one of UPDATE, which keeps your work in the file, and OVERWRITE.")
        self._loads = bool(values.context.project()) and values.get("LOAD", "Boolean")
        # Corrections are saved in a loaded GeoPackage, and QGIS would delete a temporary one when it closes.
        must_last = self._loads and values.parameters.get("OUTPUT") == QgsProcessing.TEMPORARY_OUTPUT
        self.path = new_output(values.algorithm.name()) if must_last else Path(values.path("OUTPUT", "FileOutput"))
        if self.path.suffix.lower() != ".gpkg":
            raise PluginError(f"The output must end in .gpkg, unlike {self.path}.")
        self.is_open = is_in_project(self.path)
        """Then only QGIS may write it."""
        advice = " To add to it and keep your work, tick Update (UPDATE)." * can_update
        if self.is_open and not self.update:
            raise PluginError(
                f"{self.path} is open in this project. Remove its layers, or choose another name.{advice}"
            )
        if not self.update:
            self.check_free(str(self.path), advice)

    def check_free(self, path: str, advice: str = "") -> None:
        if os.path.exists(path) and not self.overwrite:
            raise PluginError(f"{path} exists. Choose another name, or allow replacing it (OVERWRITE).{advice}")

    def _source(self, role: str) -> str:
        return f"{self.path}|layername={role}"

    def load(self, context: Any, top_to_bottom: Sequence[str], mark: Mark) -> None:
        for height, role in enumerate(reversed(top_to_bottom) if self._loads and not self.is_open else ()):
            details = QgsProcessingContext.LayerDetails(role, context.project(), role.upper())
            details.forceName, details.groupName, details.layerSortKey = True, self.path.stem, height
            details.setPostProcessor(Styler(role, mark))
            context.addLayerToLoadOnCompletion(self._source(role), details)

    def results(self, roles: Sequence[str]) -> dict[str, str]:
        return {"OUTPUT": str(self.path), **{role.upper(): self._source(role) for role in roles}}
