"""Follows a run, and offers to resume one that did not finish."""

from __future__ import annotations

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..client import model_library
from ..client.engine import Message
from ..client.tasks import Task
from ..roofs.controller import RoofController
from ..widgets.basic import TaskBar, button, confirmed, note, row, scroll_to
from .plot import Plot
from .run import Run
from .skipped import show_skipped


class RunPanel(QWidget):
    ended = pyqtSignal(object)
    """With the new `Model`, or None."""
    busy = pyqtSignal(bool)
    _heard = pyqtSignal(object)

    def __init__(self, roof_controller: RoofController) -> None:
        super().__init__()
        self._roof_controller = roof_controller
        self.run: Run | None = None
        self.task: Task | None = None
        self.labels, self.plot, self.bar, self.status, self.pending = note(), Plot(), TaskBar(), note(), note()
        self.stop = button("Stop and keep the best", self._stop, "mActionStop")
        self.resume = button("Resume", lambda: self._go_on(False), "mActionStart")
        self.keep = button("Keep the best", lambda: self._go_on(True))
        self.discard = button("Discard", self._discard)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in self.labels, self.plot, self.bar, self.status, self.stop, self.pending:
            layout.addWidget(widget)
        layout.addLayout(row(self.resume, self.keep, self.discard))
        self._heard.connect(self._show)
        self.plot.hide()
        self.refresh()

    def refresh(self) -> None:
        waiting = [] if self.task else Run.unfinished()
        self.pending.setText(f"The training of {waiting[-1].request['name']} did not finish." if waiting else "")
        for widget in self.resume, self.keep, self.discard:
            widget.setVisible(bool(waiting))
        self.stop.setVisible(bool(self.task))
        for label in self.labels, self.status, self.pending:
            label.setVisible(bool(label.text()))
        self.busy.emit(bool(self.task))

    def start(self, run: Run) -> None:
        self.run = run
        self.task = Task(
            "Training a model", lambda task: run.send(self._heard.emit, task.isCanceled), self._done
        ).start()
        self.labels.clear()
        self.status.setText("Reading the labels…")
        self.bar.follow(self.task)
        self.plot.hide()
        self.stop.setEnabled(False)
        self.refresh()

    def _show(self, message: Message) -> None:
        if message["type"] == "labels":
            self.labels.setText(message["text"])
            show_skipped(message["skipped"], message["crs"])
            self.refresh()
        elif self.task and self.run:
            self.task.setProgress(100 * message["share"])
            self.status.setText(message["text"])
            if message["type"] == "progress":
                self.plot.show_curves(message["losses"], message["scores"], 60 * self.run.request["minutes"])
                if self.plot.isHidden():
                    self.plot.show()
                    scroll_to(self)
                self.stop.setEnabled(bool(message["losses"]) and not (self.run.folder / "stop").exists())

    def _stop(self) -> None:
        with self._roof_controller.guard():
            if self.run:
                self.run.stop()
                self.stop.setEnabled(False)

    def _go_on(self, only_keep: bool) -> None:
        with self._roof_controller.guard():
            for run in Run.unfinished()[-1:]:
                (run.folder / "stop").unlink(missing_ok=True)
                if only_keep:
                    run.stop()
                self.start(run)

    def _discard(self) -> None:
        for run in Run.unfinished()[-1:]:
            if confirmed(self, "Discard what it has learnt?") and not run.is_running():
                run.discard()
        self.refresh()

    def _done(self, task: Task) -> None:
        self.run = self.task = None
        self.status.setText(str(task.error or ""))
        if task.error:
            self._roof_controller.failed.emit(task.error)
        if task.value and task.value.entry("verdict", "better"):
            model_library.events.chosen.emit(task.value)
        self.refresh()
        scroll_to(self)
        self.ended.emit(task.value)
