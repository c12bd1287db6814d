"""The Engine tab: set-up, repair and diagnosis."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.gui import QgsCollapsibleGroupBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from ..client import environment
from ..client.environment import State
from ..client.processes import run
from ..client.tasks import Task
from ..common import PluginError, remember, setting
from ..roofs.controller import RoofController
from ..widgets.basic import TaskBar, button, note, row
from ..widgets.fields import hinted, remembered_choice
from .download import Downloader
from .installer import Installer, expected_size
from .network import Network

ACTIONS = {
    State.MISSING: "Set up the engine",
    State.BROKEN: "Repair the engine",
    State.OUTDATED: "Update the engine",
    State.READY: "Reinstall",
    State.OWN: "Set up Mansard's own engine",
}
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU (CUDA)", "mps": "Apple GPU (MPS)"}


class EngineTab(QWidget):
    became_ready = pyqtSignal()

    def __init__(self, roof_controller: RoofController) -> None:
        super().__init__()
        self._roof_controller = roof_controller
        self.busy, self.downloader = False, Downloader(self)
        self.status, self.size_note, self.progress, self.log = note(), note(), TaskBar(), QPlainTextEdit()
        self.log.setReadOnly(True)
        self.log.setPlaceholderText("The set-up's log and the diagnosis appear here.")
        self.install = button("", lambda: self._set_up(Installer.from_index))
        self.diagnose = button(
            "Diagnose",
            lambda: self._check(environment.own_python()),
            tip="The same checks as the command mansard doctor",
        )
        index = hinted(QLineEdit(setting("index", "")), "As set for pip or uv")
        index.textChanged.connect(lambda text: remember("index", text.strip()))
        self.other_ways = QgsCollapsibleGroupBox("Other ways to set up")
        self.other_ways.setObjectName("mansardOtherWays")
        form = QFormLayout(self.other_ways)
        form.addRow(
            button(
                "Install from an offline bundle…", lambda: self._ask("Engine bundle", "Zip (*.zip)", self.use_bundle)
            )
        )
        form.addRow(
            button("Use this Python…", lambda: self._ask("A Python with Mansard's dependencies", "", self.use_python))
        )
        form.addRow("Package index", index)
        self.other_ways.setCollapsed(True)
        layout, device = QVBoxLayout(self), QFormLayout()
        device.addRow("Device", remembered_choice("device", DEVICES, "auto"))
        layout.addWidget(self.status)
        layout.addWidget(self.size_note)
        layout.addLayout(row(self.install, self.diagnose))
        layout.addWidget(self.progress)
        layout.addLayout(device)
        layout.addWidget(self.other_ways)
        layout.addWidget(self.log, 1)
        roof_controller.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        state, idle = environment.state(), not self.busy and not self._roof_controller.run
        self.status.setText("Working…" if self.busy else f"{state.value} {environment.own_python()}".strip())
        self.size_note.setVisible(is_needed := state not in (State.READY, State.OWN))
        if is_needed:
            where = f"It goes into {environment.folder()}, and nothing is installed into QGIS."
            self.size_note.setText(f"{expected_size()} {where}")
        self.install.setText(ACTIONS[state])
        self.install.setEnabled(idle and not os.environ.get("MANSARD_PYTHON"))
        self.other_ways.setEnabled(self.install.isEnabled())
        self.diagnose.setEnabled(idle and state is not State.MISSING)

    def _say(self, line: str) -> None:
        self.log.appendPlainText(line)
        self.log.verticalScrollBar().setValue(self.log.verticalScrollBar().maximum())

    def _ask(self, title: str, kinds: str, use: Callable[[str], None]) -> None:
        # A virtual environment's Python is a link, and following it would leave the environment.
        path, _ = QFileDialog.getOpenFileName(self, title, "", kinds, options=QFileDialog.Option.DontResolveSymlinks)
        if path:
            use(path)

    def use_bundle(self, path: str) -> None:
        self._set_up(lambda installer: installer.from_bundle(Path(path)))

    def use_python(self, path: str) -> None:
        self._check(path, then_use=path)

    def _set_up(self, how: Callable[[Installer], None]) -> None:
        if self._roof_controller.engine.is_busy():
            self._roof_controller.failed.emit(PluginError("The engine is at work. Set it up when that has ended."))
            return
        network = Network.current(self.downloader)
        self._roof_controller.engine.stop()
        self._roof_controller.edits.engine.stop()
        self._start(
            "Setting up Mansard's engine", lambda task: how(Installer(network, task.report, task.isCanceled)), ""
        )

    def _check(self, python: str, then_use: str | None = None) -> None:
        interpreter = Path(python or environment.python_in(environment.folder()))
        doctor = environment.command(interpreter, "doctor", "--device", setting("device", "auto"))

        def work(task: Task) -> None:
            prefix: list[str] = []
            run(
                [interpreter, "-I", "-X", "utf8", "-c", "import sys; print(sys.prefix)"], prefix.append, task.isCanceled
            )
            if Path(prefix[-1]).samefile(sys.prefix):
                raise PluginError("That is QGIS's own Python. Choose one in a separate environment.")
            run(doctor, task.said.emit, task.isCanceled)

        self._start("Checking Mansard's engine", work, then_use)

    def _start(self, title: str, work: Callable[[Task], Any], then_use: str | None) -> None:
        """`then_use` is the Python to use from then on if all goes well: empty for Mansard's own."""

        def done(task: Task) -> None:
            self.busy = False
            with self._roof_controller.changing():
                if task.error:
                    self._say(str(task.error))
                    raise task.error
                if then_use is not None and not task.cancelled:
                    remember("python", then_use)
                    self.became_ready.emit()

        self.busy = True
        self.log.clear()
        task = Task(title, work, done)
        task.said.connect(self._say)
        self.progress.follow(task.start())
        self.refresh()
