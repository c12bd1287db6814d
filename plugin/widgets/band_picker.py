"""Chooses the bands that the engine reads as red, green and blue, or as grey."""

from __future__ import annotations

import re

from qgis.core import QgsRasterLayer
from qgis.PyQt.QtWidgets import QComboBox

from ..common import PluginError

AUTOMATIC = "Automatic"
USUAL = (1, 2, 3), (3, 2, 1), (4, 3, 2), (5, 3, 2), (1,)


class BandPicker(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setEditable(True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setToolTip(
            "Red, green and blue, such as 3,2,1, or one grey band. Automatic takes those that you set in the layer's "
            "symbology, or else goes by the file's tags. A run names the bands that it reads."
        )

    def follow(self, layer: QgsRasterLayer | None) -> None:
        """A choice is for one layer, so another starts from automatic."""
        self.clear()
        fitting = [bands for bands in USUAL if layer and max(bands) <= layer.bandCount()]
        self.addItems([AUTOMATIC, *(",".join(map(str, bands)) for bands in fitting)])

    def chosen(self) -> list[int] | None:
        if (text := self.currentText().strip()) in ("", AUTOMATIC):
            return None
        if not re.fullmatch(r"\d+([ ,;]+\d+[ ,;]+\d+)?", text):
            raise PluginError(f"Bands takes three numbers, such as 3,2,1, or one, not {text!r}.")
        return [int(number) for number in re.findall(r"\d+", text)]
