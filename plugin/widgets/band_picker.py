"""Chooses the bands that the engine reads as colours or as grey, and the values that are black and white."""

from __future__ import annotations

import re

from qgis.core import QgsRasterLayer
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit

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


class StretchField(QLineEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setPlaceholderText(AUTOMATIC)
        self.setClearButtonEnabled(True)
        self.setToolTip(
            "The values that are black and white, such as 120,1600, and perhaps a gamma. Automatic leaves 8 bits as "
            "they are. For deeper imagery, a run says which stretch it chose."
        )

    def follow(self, layer: QgsRasterLayer | None) -> None:
        self.clear()

    def chosen(self) -> list[float] | None:
        return parse_stretch(self.text())


def parse_stretch(text: str) -> list[float] | None:
    """The engine checks that the numbers make sense."""
    try:
        return [float(number) for number in re.findall(r"[^ ,;]+", text)] or None
    except ValueError:
        raise PluginError(f"Stretch takes the values of black and white, such as 120,1600, not {text!r}.") from None
