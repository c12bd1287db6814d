"""Made-up data, and the checks that several tests make of a result."""

import json
from functools import cached_property

import geopandas
import numpy as np
import PIL.Image
import pytest
import rasterio
import shapely
from affine import Affine
from mansard import vectorize_roofs
from mansard.cli.main import main
from mansard.engine.frames import move_shapes
from mansard.engine.roofs.graph import Graph
from mansard.engine.synthetic.scene import CRS, render_scene
from mansard.training.validation.building_metrics import building_counts


def layer(path, name):
    return geopandas.read_file(path, layer=name)


def shapes(path, name="buildings"):
    return layer(path, name).to_crs(CRS).geometry.to_numpy()


def f1(true, found):
    hits, found_count, true_count, *_ = building_counts(np.array(true, object), np.array(found, object))
    return 2 * hits / (found_count + true_count)


def run(*arguments):
    """The command's exit code."""
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return ended.value.code


def assert_clean(path):
    """Valid polygons; faces that tile their building; edges that are the faces' sides; no two buildings overlap."""
    buildings, faces, edges, corners = (layer(path, name) for name in ("buildings", "faces", "edges", "corners"))
    assert buildings.is_valid.all() and faces.is_valid.all() and buildings.building_id.is_unique
    outlines = buildings.geometry.to_numpy()
    first, second = shapely.STRtree(outlines).query(outlines, "intersects")
    assert shapely.touches(outlines[first], outlines[second])[first != second].all()
    for number, count, outline in zip(buildings.building_id, buildings.faces, outlines, strict=True):
        own, lines, points = (table[table.building_id == number] for table in (faces, edges, corners))
        assert len(own) == count
        assert shapely.area(own.geometry.to_numpy()).sum() == pytest.approx(outline.area, rel=1e-6)
        # GEOS wrongly rejects a face whose hole touches its rim at a corner, as a dormer's may.
        assert shapely.coverage_is_valid(own.geometry.to_numpy()) or any(
            hole.intersects(face.exterior) for face in own.geometry for hole in face.interiors
        )
        assert own.union_all().equals(outline)
        assert lines.union_all().equals(own.boundary.union_all())
        assert lines[lines.kind == "outline"].union_all().equals(outline.boundary)
        assert points.union_all().equals(shapely.extract_unique_points(lines.union_all()))


class Scene:
    """A rendered scene of 18 houses."""

    def __init__(self, folder):
        self.folder, self.raster = folder, folder / "scene.tif"
        self.houses = render_scene(self.raster, (2, 1), 0.2, seed=3)
        self.outlines = [house.outline for house in self.houses]
        with rasterio.open(self.raster) as file:
            self.pixels, self.transform, self.bounds = file.read(), file.transform, file.bounds

    @cached_property
    def roofs(self):
        vectorize_roofs(self.raster, self.folder / "plain.gpkg")
        return self.folder / "plain.gpkg"

    def save(self, path, pixels=None, tags=None, **profile):
        pixels = self.pixels if pixels is None else pixels
        count, height, width = pixels.shape
        profile = {"driver": "GTiff", "crs": CRS, "transform": self.transform} | profile
        with rasterio.open(path, "w", count=count, height=height, width=width, dtype=pixels.dtype, **profile) as file:
            if tags:
                file.colorinterp = [rasterio.enums.ColorInterp[tag] for tag in tags]
            file.write(pixels)
        return path

    def _index(self, name, rows):
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return self.folder / name

    def _row(self, name, left, top, right, bottom):
        PIL.Image.fromarray(self.pixels.transpose(1, 2, 0)[top:bottom, left:right]).save(self.folder / name)
        return {"image": name, "width": right - left, "height": bottom - top, "metres_per_pixel": 0.2}

    @cached_property
    def roof_index(self):
        rows = []
        for number, house in enumerate(self.houses):
            faces = move_shapes(~self.transform, house.faces)
            left, top, right, bottom = (shapely.total_bounds(faces) + [-10, -10, 10, 10]).astype(int).tolist()
            graph = Graph.of_polygons(faces).moved(Affine.translation(-left, -top))
            labels = {"corners": graph.corners.tolist(), "edges": graph.edges.tolist()}
            bounds = [*self.transform @ (left, bottom), *self.transform @ (right, top)]
            rows.append(self._row(f"{number}.png", left, top, right, bottom) | labels | {"bounds": bounds})
        return self._index("roofs.jsonl", rows)

    @cached_property
    def building_index(self):
        rings = [[shapely.get_coordinates(shape).tolist()] for shape in move_shapes(~self.transform, self.outlines)]
        return self._index("buildings.jsonl", [self._row("tile.png", 0, 0, 960, 480) | {"buildings": rings}])
