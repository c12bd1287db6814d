"""The fields that several tabs have."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsFileWidget, QgsMapLayerComboBox
from qgis.PyQt.QtGui import QColor, QPalette
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QWidget

from ..common import PluginError, remember, setting
from .basic import button, row

LAYERS, MODES = QgsMapLayerProxyModel.Filter, QgsFileWidget.StorageMode
GEOPACKAGES = "GeoPackage (*.gpkg)"


def hinted(line: Any, hint: str) -> Any:
    """Dark themes leave a hint black. Middle grey shows on any ground."""
    line.setPlaceholderText(hint)
    palette = line.palette()
    palette.setColor(QPalette.ColorRole.PlaceholderText, QColor(138, 138, 138))
    line.setPalette(palette)
    return line


def choice(choices: dict[str, str]) -> QComboBox:
    """Shows the values and holds the keys. A long one does not widen the panel."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for key, label in choices.items():
        box.addItem(label, key)
    return box


def remembered_choice(name: str, choices: dict[str, str], default: str) -> QComboBox:
    box = choice(choices)
    box.setCurrentIndex(max(box.findData(setting(name, default)), 0))
    box.currentIndexChanged.connect(lambda: remember(name, box.currentData()))
    return box


def layer_box(kinds: Any, tip: str = "", none: str = "") -> QgsMapLayerComboBox:
    """With a text for `none`, it starts with no layer."""
    box = QgsMapLayerComboBox()
    # On Qt 5 two kinds make a plain number, which QGIS deprecates. This makes flags of it in every version.
    box.setFilters(box.filters() & kinds)
    box.setToolTip(tip)
    if none:
        box.setAllowEmptyLayer(True, none)
        box.setCurrentIndex(0)
    return box


class PathField(QgsFileWidget):
    def __init__(self, mode: Any, hint: str, kinds: str = "", tip: str = "") -> None:
        super().__init__()
        self.setStorageMode(mode)
        self.setFilter(kinds)
        self.setToolTip(tip)
        hinted(self.lineEdit(), hint)


class OutputField(PathField):
    def __init__(self, hint: str) -> None:
        super().__init__(MODES.SaveFile, hint, GEOPACKAGES)
        self.setOptions(QFileDialog.Option.DontConfirmOverwrite)

    def new_file(self, default: Path) -> Path:
        """A name without a folder goes beside the default."""
        name = os.path.expanduser(self.filePath()) or default.name
        path = Path(os.path.abspath(default.parent / (name if name.lower().endswith(".gpkg") else f"{name}.gpkg")))
        if path.exists():
            raise PluginError(f"{path.name} exists already. Choose another name, or leave the field empty.")
        return path


class ResultsPicker(QWidget):
    """Chooses among the GeoPackages of `what` in the project, or one from the disk."""

    def __init__(self, what: str, on_chosen: Callable[[Path], None]) -> None:
        super().__init__()

        def browse() -> None:
            if path := QFileDialog.getOpenFileName(self, f"Open {what}", "", GEOPACKAGES)[0]:
                on_chosen(Path(path))

        self.box = choice({})
        self.box.activated.connect(lambda: on_chosen(Path(self.box.currentData())))
        self.setLayout(row(self.box, button("", browse, "mActionFileOpen", f"Open {what} from a GeoPackage")))
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.layout().setStretch(0, 1)

    def offer(self, files: list[Path], current: Path | None) -> None:
        self.box.clear()
        for path in files:
            self.box.addItem(path.stem, str(path))
        self.box.setCurrentIndex(self.box.findData(str(current)))
        self.box.setToolTip(str(current or ""))
