"""The Train tab."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import Qgis
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from ..client.environment import engine_python
from ..client.imagery import Imagery
from ..client.model_library import Model
from ..common import remember, setting
from ..facades.controller import SurveyController
from ..roofs.controller import RoofController
from ..widgets.basic import button, form, scroll_to
from ..widgets.fields import hinted, remembered_choice
from .forms import RoofForm, WindowForm
from .model_list import ModelList, announcement
from .run import Run
from .run_panel import RunPanel


class TrainTab(QWidget):
    def __init__(
        self,
        iface: Any,
        roof_controller: RoofController,
        survey_controller: SurveyController,
        imagery_of: Callable[[Any], Imagery],
    ) -> None:
        super().__init__()
        self._iface, self._roof_controller, self._survey_controller = iface, roof_controller, survey_controller
        self.kind = remembered_choice("train_kind", {"roofs": "Roofs", "windows": "Windows"}, "roofs")
        self.roofs, self.windows = RoofForm(iface, imagery_of), WindowForm()
        self.name, self.minutes = QLineEdit(), QDoubleSpinBox()
        hinted(self.name, "As the imagery or labels")
        self.minutes.setDecimals(1)
        self.minutes.setRange(0.1, 6000)
        self.minutes.setSuffix(" minutes")
        self.minutes.setValue(setting("train_minutes", 10.0))
        self.minutes.valueChanged.connect(lambda minutes: remember("train_minutes", minutes))
        self.start = button("Train", self._start, "mActionStart")
        self.progress, self.models = RunPanel(roof_controller), ModelList(roof_controller)
        fields = ("Model for", self.kind), ("Name", self.name), ("Time", self.minutes)
        self._form = form(self, *fields, self.start, self.progress, self.models)
        self.kind.currentIndexChanged.connect(self._refresh)
        self.progress.busy.connect(self.start.setDisabled)
        self.progress.ended.connect(self._ended)
        roof_controller.switched.connect(lambda: self.roofs.suggest(roof_controller.store))
        self._refresh()

    def _chosen(self) -> RoofForm | WindowForm:
        return self.roofs if self.kind.currentData() == "roofs" else self.windows

    def _refresh(self) -> None:
        """Takes the other kind's rows out, since in Qt 5 a hidden row leaves a gap."""
        for field in (*self.roofs.rows.values(), *self.windows.rows.values()):
            if label := self._form.labelForField(field):
                self._form.takeRow(field)
                label.hide()
                label.deleteLater()
            field.setParent(self)
            field.hide()
        for place, (text, field) in enumerate(self._chosen().rows.items(), 1):
            self._form.insertRow(place, text, field)
            field.show()

    def showEvent(self, event: Any) -> None:
        self.roofs.suggest(self._roof_controller.store)
        self.windows.suggest(str(self._survey_controller.survey.path) if self._survey_controller.survey else "")
        self.progress.refresh()
        self.models.refresh()

    def _start(self) -> None:
        with self._roof_controller.changing():
            engine_python()
            chosen = self._chosen()
            self.progress.start(Run.new(chosen.sources(), self.name.text(), self.minutes.value(), chosen.base.model()))

    def _ended(self, model: Model | None) -> None:
        if not model:
            return
        self.models.refresh(model)
        is_better = model.entry("verdict", "better")
        self._iface.messageBar().pushMessage(
            "Mansard", announcement(model), Qgis.MessageLevel.Success if is_better else Qgis.MessageLevel.Info, 10
        )
        scroll_to(self.models)

    def leave_map(self) -> None:
        self.roofs.complete.leave_map()
