"""The buttons of the map tools, with a line of help for the one in use."""

from __future__ import annotations

from qgis.core import QgsGeometry
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QGridLayout, QSizePolicy, QToolButton, QWidget

from ..editing.box_tool import BoxTool
from ..editing.map_tool import Tool
from ..geometry import reprojected
from ..widgets.basic import Status, column, tool_button
from .controller import RoofController
from .run_panel import RunPanel
from .store import Store
from .tools.edit import EditTool
from .tools.reading import pick, reread
from .tools.shapes import ClickTool, DrawTool
from .tools.verdicts import verdict_tool

COLUMNS = 4
ICONS_AND_HELP = {
    "Accept": ("mIconSuccess", "Click a roof, or drag a box to accept all the unreviewed ones in it."),
    "Reject": ("mIconDelete", "Click a roof to reject it, or a rejected one to restore it. Or drag a box."),
    "Add": ("mActionSelectRectangle", "Drag a box round a missed building. Where no run has been, a click will do."),
    "Draw": ("mActionCapturePolygon", "Click the corners of a roof, and right-click to finish."),
    "Edit": (
        "mActionVertexTool",
        "Drag a corner or a wall; with Shift, a neighbour's stays. Click from edge to edge to add a line. "
        "Right-click an edge to delete it.",
    ),
    "Split": ("mActionSplitFeatures", "Click a line across a building, and right-click to finish."),
    "Merge": ("mActionMergeFeatures", "Click two buildings, to make them one."),
    "Join": ("mActionMergeFeatureAttributes", "Click two faces of a roof, to make them one."),
    "Square": ("mActionRectangleExtent", "Click a roof, to make its corners right angles."),
    "Reread": ("mActionRefresh", "Click a roof whose outline is right, to have its faces read again."),
}


class ToolGrid(QWidget):
    def __init__(self, canvas: QgsMapCanvas, controller: RoofController, run: RunPanel) -> None:
        super().__init__()
        self._canvas, self._controller, self._run = canvas, controller, run
        self.tools: dict[str, Tool] = {}
        self.buttons: dict[str, QToolButton] = {}
        self._grid, self.help = QGridLayout(), Status()
        self._grid.setSpacing(2)
        column(self, self._grid, self.help)
        tools = {
            "Accept": verdict_tool(canvas, controller, "accepted"),
            "Reject": verdict_tool(canvas, controller, "rejected"),
            "Add": BoxTool(canvas),
            "Draw": DrawTool(canvas, controller, is_closed=True),
            "Edit": EditTool(canvas, controller),
            "Split": DrawTool(canvas, controller, is_closed=False),
            "Merge": ClickTool(canvas, controller, lambda at: controller.edit("merge", at), two_of="buildings"),
            "Join": ClickTool(canvas, controller, lambda at: controller.edit("merge_faces", at), two_of="faces"),
            "Square": ClickTool(canvas, controller, lambda at: controller.edit("square", at)),
            "Reread": ClickTool(canvas, controller, self._reread),
        }
        for name, tool in tools.items():
            self.add(name, tool, *ICONS_AND_HELP[name])
        tools["Add"].picked.connect(self._pick)
        tools["Add"].activated.connect(controller.edits.warm_up)
        for name in "Add", "Reread":
            tools[name].activated.connect(lambda: controller.warm_up(run.model.model()))
        controller.changed.connect(self._refresh)

    def add(self, name: str, tool: Tool, icon: str, words: str) -> None:
        tool.activated.connect(lambda: self.help.setText(words))
        tool.deactivated.connect(lambda: self.help.setText(""))
        tool.undo_wanted.connect(lambda: self._controller.in_turn(Store.undo))
        tool.redo_wanted.connect(lambda: self._controller.in_turn(Store.redo))
        widget = tool_button(self._canvas, tool, name, icon, words)
        widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._grid.addWidget(widget, *divmod(len(self.tools), COLUMNS))
        self.tools[name], self.buttons[name] = tool, widget
        self._refresh()

    def _refresh(self) -> None:
        for name, widget in self.buttons.items():
            widget.defaultAction().setEnabled(name == "Add" or bool(self._controller.store))

    def _pick(self, shape: QgsGeometry) -> None:
        with self._controller.changing():
            area = reprojected(shape, self.tools["Add"].map_crs(), self._run.layer().crs())
            pick(self._controller, self._run.request(area))

    def _reread(self, point: QgsGeometry) -> None:
        def read(store: Store) -> None:
            for building in store.buildings(point)[:1]:
                outline = reprojected(building.geometry(), store.crs, self._run.layer().crs())
                reread(self._controller, store, self._run.request(outline), building["building_id"])

        self._controller.in_turn(read)

    def leave_map(self) -> None:
        for tool in self.tools.values():
            self._canvas.unsetMapTool(tool)
            tool.deleteLater()
