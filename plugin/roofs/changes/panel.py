"""The part of the Roofs tab that compares the current results with a reference."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QWidget

from ...client.engine import Engine
from ...client.tasks import Task
from ...common import PluginError
from ...editing.layers import load_group, shown_layers
from ...editing.observer import LayerObserver
from ...files import new_output
from ...widgets.basic import Status, TaskBar, button, form
from ...widgets.fields import LAYERS, OutputField, ResultsPicker, layer_box
from ..controller import RoofController
from ..layers import ROLE, threshold_of
from .layer import KEY, LAYER, mark
from .request import ComparisonRequest
from .review_panel import ChangesReview

REFERENCE = "Footprints, such as a cadastre, or the buildings of an earlier run"


def _hide(roofs: Path) -> None:
    """Unticks the group of the roofs' layers, whose colours would drown the changes."""
    nodes = [QgsProject.instance().layerTreeRoot().findLayer(layer) for layer in shown_layers(ROLE, roofs)]
    if nodes and all(nodes) and (group := nodes[0].parent()).parent() and len(group.children()) == len(nodes):
        group.setItemVisibilityChecked(False)


class _Observer(LayerObserver):
    def __init__(self, engine: Engine, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        super().__init__(engine, KEY)

    def follow_project(self) -> None:
        self._on_change()


class ComparePanel(QWidget):
    def __init__(self, iface: Any, controller: RoofController) -> None:
        super().__init__()
        self._controller, self._observer = controller, _Observer(controller.engine, self._follow)
        self._observer.failed.connect(controller.failed)
        self._path: Path | None = None
        self._task: Task | None = None
        self.reference, self.output = (
            layer_box(LAYERS.PolygonLayer, REFERENCE, "Choose"),
            OutputField("A new GeoPackage"),
        )
        self.start, self.progress, self.outcome = button("Find what is new or gone", self._start), TaskBar(), Status()
        self.files, self.review = ResultsPicker("changes", self._open), ChangesReview(iface, self._observer)
        fields = ("Reference", self.reference), ("Save to", self.output), self.start, self.progress, self.outcome
        form(self, *fields, ("Changes", self.files), self.review)
        controller.changed.connect(self._refresh)
        self._follow()

    def _refresh(self) -> None:
        self.start.setEnabled(bool(self._controller.store and not self._controller.run and not self._task))

    def _follow(self) -> None:
        if self._path not in (files := self._observer.files()):
            self._path = files[-1] if files else None
            self.outcome.setText("")
        self.files.offer(files, self._path)
        self._refresh()
        with self._observer.guard():
            self.review.follow(self._path)

    def _open(self, path: Path) -> None:
        with self._observer.guard():
            if path not in self._observer.files():
                load_group(path, [LAYER], mark)
            self._path = path
        self._follow()

    def _start(self) -> None:
        with self._observer.guard():
            if not (store := self._controller.store) or (reference := self.reference.currentLayer()) is None:
                raise PluginError("Choose a reference to compare the roofs with.")
            request = ComparisonRequest(store.path, reference, threshold_of(store.path))
            output = self.output.new_file(new_output("changes"))

            def work(task: Task) -> str:
                return request.send(self._observer.engine, output, False, task.isCanceled)

            def done(task: Task) -> None:
                self._task = None
                self._refresh()
                if task.value:
                    self._open(output)
                    _hide(store.path)
                elif task.error:
                    self._controller.failed.emit(task.error)
                self.outcome.setText(task.value or "")

            self._task = Task("Comparing roofs", work, done).start()
            self.progress.follow(self._task, self.outcome)
            self._refresh()

    def leave_map(self) -> None:
        self._observer.close()
        self.review.follow(None)
        self.review.keys.leave_map()
