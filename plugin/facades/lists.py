"""The panel's lists of photos and of buildings, with what each still needs."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable

from qgis.core import QgsFeature
from qgis.PyQt.QtCore import QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ..editing.features import value
from .buildings import damage_in_words, title_of
from .survey import is_placed

KEY = Qt.ItemDataRole.UserRole


def photo_cells(photo: QgsFeature) -> list[str]:
    if not value(photo, "width"):
        return [str(photo["path"]), "", str(value(photo, "status"))]
    windows, is_untied = value(photo, "windows") or 0, value(photo, "building_id") is None
    needs = {
        "copy": value(photo, "copy_of") is not None,
        "place": is_untied and not is_placed(photo),
        "aim": is_untied and value(photo, "heading") is None,
        "assess": sum(value(photo, condition) or 0 for condition in ("intact", "damaged", "missing")) < windows,
        "building": is_untied,
        "check": not value(photo, "reviewed"),
    }
    return [str(photo["path"]), str(windows), next((need for need in needs if needs[need]), "✓")]


def building_cells(building: QgsFeature) -> list[str]:
    return [title_of(building), str(value(building, "grade") or "–"), damage_in_words(building)]


class FeatureList(QTreeWidget):
    chosen = pyqtSignal(int)
    """With the feature's `key`."""

    def __init__(self, key: str, headings: list[str], cells: Callable[[QgsFeature], list[str]]) -> None:
        super().__init__()
        self._key, self._cells = key, cells
        self._items: dict[int, QTreeWidgetItem] = {}
        self.setHeaderLabels(headings)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.header().setStretchLastSection(False)
        self.header().setResizeContentsPrecision(50)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        if key == "photo_id":
            # A path can lose its middle, but an address cannot.
            self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.currentItemChanged.connect(lambda item: item is None or self.chosen.emit(item.data(0, KEY)))

    def empty(self) -> None:
        with QSignalBlocker(self):
            self.clear()
            self._items = {}

    def keep_only(self, features: list[QgsFeature]) -> None:
        """Rows stay where they are, and so does the scroll bar."""
        with QSignalBlocker(self):
            gone = self._items.keys() - {value(feature, self._key) for feature in features}
            for key in sorted(gone, reverse=True):
                self.invisibleRootItem().removeChild(self._items.pop(key))
        self.show_again(features)

    def show_again(self, features: Iterable[QgsFeature]) -> None:
        for feature in features:
            if (key := value(feature, self._key)) is None:
                continue
            if (item := self._items.get(key)) is None:
                item = self._items[key] = QTreeWidgetItem(self)
                item.setData(0, KEY, key)
            problem = html.escape(str(value(feature, "problem") or ""))
            item.setToolTip(0, problem and f"<p>{problem}</p>")
            for column, text in enumerate(self._cells(feature)):
                item.setText(column, text)

    def follow(self, feature: QgsFeature | None) -> None:
        """Shows the current one as it now is."""
        self.show_again([] if feature is None else [feature])
        with QSignalBlocker(self):
            self.setCurrentItem(None if feature is None else self._items.get(feature[self._key]))
