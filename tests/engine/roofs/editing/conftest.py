import sqlite3
from contextlib import closing

import geopandas
import numpy as np
import pytest
import shapely
from mansard.engine.io.vector.edits import Edit, LayerEdits, apply_edits
from mansard.engine.roofs.editing.api import correct
from mansard.engine.roofs.editing.reconcile import reconcile
from mansard.engine.roofs.graph import Graph
from mansard.engine.roofs.storage.reading import StoredRoofs
from pyproj import Transformer
from shapely import Polygon, box

ORIGIN, UTM = np.array([500_000, 5_600_000]), "EPSG:32631"
HIPPED = [
    Polygon([(0, 0), (14, 0), (10, 4), (4, 4)]),
    Polygon([(14, 0), (14, 8), (10, 4)]),
    Polygon([(14, 8), (0, 8), (4, 4), (10, 4)]),
    Polygon([(0, 8), (0, 0), (4, 4)]),
]
JOGGED = Polygon([(40, 0), (52, 0), (52, 9), (46, 9), (46, 10), (40, 10)])
ROOFS = HIPPED, [box(14, 0, 24, 4), box(14, 4, 24, 8)], [box(25, 0, 33, 8)], [JOGGED]
"""A hipped house with a gabled one attached, a flat one a metre away, and one with a jog in a wall."""


class Street:
    """A file as 0.3.0 wrote it, with a note on every feature. Shapes go in and come out in metres from a corner."""

    def __init__(self, path, crs):
        self.path, self.crs, rows = path, crs, {name: [] for name in ("buildings", "faces", "edges", "corners")}
        self.to_map = Transformer.from_crs(UTM, crs, always_xy=True)
        for number, faces in enumerate(ROOFS, 1):
            outline, graph, own = shapely.union_all(faces), Graph.of_polygons(faces), {"building_id": number}
            values = {"confidence": 0.5, "area_m2": outline.area, "faces": len(faces), "source": "graph"}
            rows["buildings"] += [own | values | {"geometry": outline, "storeys": number}]
            rows["faces"] += [own | {"area_m2": face.area, "geometry": face} for face in faces]
            for line in graph.lines():
                kind = "outline" if outline.boundary.covers(line) else "inner"
                rows["edges"] += [own | {"kind": kind, "length_m": line.length, "confidence": 0.5, "geometry": line}]
            rows["corners"] += [own | {"geometry": point} for point in shapely.points(graph.corners)]
        for name, own in rows.items():
            noted = [
                row | {"geometry": self.on_map(row["geometry"]), "note": f"{name[0]}{fid}"}
                for fid, row in enumerate(own, 1)
            ]
            geopandas.GeoDataFrame(noted, crs=crs).to_file(path, layer=name)

    def on_map(self, shape):
        return shapely.transform(shape, lambda xy: np.column_stack(self.to_map.transform(*(xy + ORIGIN).T)))

    def __getitem__(self, layer):
        table = geopandas.read_file(self.path, layer=layer, fid_as_index=True).to_crs(UTM)
        return table.set_geometry(shapely.transform(table.geometry.to_numpy(), lambda xy: (xy - ORIGIN).round(4)))

    def outline(self, number):
        return self["buildings"].set_index("building_id").geometry[number]

    def rows(self):
        with closing(sqlite3.connect(self.path)) as file:
            return {name: file.execute(f"SELECT * FROM {name}").fetchall() for name in ("buildings", "faces", "edges")}

    def notes(self):
        layers = "buildings", "faces", "edges", "corners"
        return {note for name in layers for notes in self[name].note.dropna() for note in notes.split("; ")}

    def correct(self, name, shape, **options):
        change = correct(StoredRoofs(self.path), name, self.on_map(shape), **options)
        apply_edits(self.path, change.edits)
        assert not reconcile(StoredRoofs(self.path))
        return " ".join(change.remarks)

    def tamper(self, layer, fid, shape=None, delete=False, **values):
        """An edit as QGIS's own tools make it, to one layer."""
        edit = Edit(fid, None if delete else values, shape and self.on_map(shape))
        added = {"review": "TEXT"} if "review" in values and "review" not in self[layer] else {}
        apply_edits(self.path, {layer: LayerEdits([edit], added=added)})

    def reconcile(self):
        apply_edits(self.path, (change := reconcile(StoredRoofs(self.path))).edits)
        assert not reconcile(StoredRoofs(self.path))
        return " ".join(change.remarks)


@pytest.fixture
def street(request, tmp_path):
    return Street(tmp_path / "roofs.gpkg", getattr(request, "param", UTM))
