"""The time of an edit among 100,000 buildings: scripts/test-plugin tests/plugin/roofs/bench_editing.py -s

Drawing the map is left out. MANSARD_LARGE names a file in which the buildings are kept for the next time.
"""

import os
import time
from pathlib import Path
from statistics import median

from driver import PARTS
from osgeo import gdal
from qgis.core import QgsGeometry, QgsVector

SIDE = 106
"""The nine houses of the scene, so many times each way."""


def repeated(source, target):
    with_copies = f"WITH RECURSIVE copies(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < {SIDE**2})"
    for name in *PARTS, "coverage":
        layer = (file := gdal.OpenEx(str(source))).GetLayerByName(name)
        fields = [f"ST_Translate(geom, n % {SIDE} * 96, n / {SIDE} * 96, 0) AS geom"] + [
            f"building_id + 9 * n AS {each.name}" if each.name == "building_id" else each.name for each in layer.schema
        ]
        access = "update" if target.exists() else None
        gdal.VectorTranslate(str(target), file, layers=[name], where="0", accessMode=access)
        sql = f"SELECT * FROM ({with_copies} SELECT {', '.join(fields)} FROM copies CROSS JOIN {name})"
        gdal.VectorTranslate(str(target), file, layerName=name, SQLStatement=sql, accessMode="append")


def busy(engine):
    stats = Path(f"/proc/{engine.worker.process.pid}/task").glob("*/schedstat") if engine.worker else []
    return sum(int(each.read_text().split()[0]) for each in stats) / 1e9


def test_edits(app, scene, tmp_path):
    from mansard.plugin.roofs.review import judge

    controller, path = app.roof_controller, Path(os.environ.get("MANSARD_LARGE", tmp_path / "large.gpkg"))
    app.add(scene.raster)
    if not path.exists():
        repeated(app.vectorize(), path)
        app.layer("buildings").setName("small")
    outline = scene.outlines[scene.kinds.index("hipped")]
    app.canvas.setRenderFlag(False)

    def clock():
        """On the wall, and of the processor: for QGIS, the editing process and the models' process."""
        return time.perf_counter(), time.process_time(), *map(busy, (controller.edits.engine, controller.engine))

    def timed(name, act, times=5, undo=True):
        spans = []
        for _ in range(times):
            start = clock()
            act()
            app.settle()
            spans.append([after - before for before, after in zip(start, clock())])
            assert not app.errors
            if undo:
                controller.store.undo()
        words = "\n{}: {:.3f} s. Processor: {:.3f} in QGIS, {:.3f} editing, {:.3f} reading the roof"
        print(words.format(name, *map(median, zip(*spans))), end="")

    timed("open and check", lambda: controller.open(path), 1, undo=False)
    store, middle = controller.store, outline.centroid().asPoint()
    (building,) = store.buildings(outline.centroid())
    corner, line = building.geometry().asPolygon()[0][0], QgsGeometry.fromPolylineXY
    drag = {
        "place": line([corner, corner + QgsVector(1, 1)]),
        "building_id": building["building_id"],
        "is_corner": True,
    }
    timed("reject", lambda: controller.in_turn(lambda store: judge(store, [building], "rejected")))
    timed("drag a corner", lambda: controller.edit("drag", **drag))
    timed("split", lambda: controller.edit("split", line([middle, middle + QgsVector(1, 0.2)])))
    timed("redo", lambda: controller.in_turn(type(store).redo))
    app.use("Add")
    judge(store, [building], "rejected")
    timed("add with a click", lambda: app.click(outline.centroid()))
    store.undo()
    app.choose(app.results.review.area.way, "layer")
    timed("start a review", app.results.review.toggle.click, 1, undo=False)
    timed("accept and go on", app.results.review.buttons["A"].click)
    print(f"\namong {store.layers['buildings'].featureCount():,} buildings")
