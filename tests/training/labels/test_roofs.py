import geopandas
import numpy as np
import pandas
import pytest
import shapely
from mansard import InputError
from mansard.engine.frames import move_shapes
from mansard.engine.io.raster.mosaic import open_mosaic
from mansard.engine.roofs.graph import Graph
from mansard.engine.synthetic.scene import CRS
from mansard.training.labels.roofs import read_roof_labels
from support import f1


@pytest.fixture
def mosaic(scene):
    with open_mosaic([scene.raster]) as mosaic:
        yield mosaic


def save(path, shapes, crs=CRS, layer=None, **columns):
    geopandas.GeoDataFrame(columns, geometry=list(shapes), crs=CRS).to_crs(crs).to_file(path, layer=layer)
    return path


def shaken(shapes):
    rng = np.random.default_rng(0)
    return [shapely.transform(shape, lambda xy: xy + rng.uniform(-0.06, 0.06, 2)) for shape in shapes]


def assert_houses(labels, scene, mosaic):
    true = move_shapes(mosaic.ground_from_map, np.array([face for house in scene.houses for face in house.faces]))
    assert f1(true, [face for roof in labels.roofs for face in roof.faces]) == 1
    corners = [len(Graph.of_polygons(roof.faces).without_straight_corners().corners) for roof in labels.roofs]
    assert sorted(corners) == sorted(len(Graph.of_polygons(house.faces).corners) for house in scene.houses)


def test_unsnapped_faces_with_z_in_degrees_become_roofs(scene, mosaic, tmp_path):
    faces = shapely.force_3d(shaken(face for house in scene.houses for face in house.faces), 12)
    labels = read_roof_labels(save(tmp_path / "drawn.shp", faces, "EPSG:4326"), mosaic)
    assert labels.kind == "faces" and not labels.skipped.causes
    assert_houses(labels, scene, mosaic)


def test_unsnapped_lines_become_roofs_and_a_stray_one_is_skipped(scene, mosaic, tmp_path):
    lines = shaken(line for house in scene.houses for line in Graph.of_polygons(house.faces).lines())
    west, south, *_ = scene.bounds
    stray = shapely.LineString([(west + 1, south + 1), (west + 5, south + 1)])
    labels = read_roof_labels(save(tmp_path / "lines.geojson", [*lines, stray], "EPSG:3857"), mosaic)
    assert labels.skipped.causes == ["enclosing nothing"]
    assert_houses(labels, scene, mosaic)


def test_footprints_are_repaired_and_the_rest_is_counted_and_placed(scene, mosaic, tmp_path):
    x, y = scene.bounds[:2]
    bow = shapely.Polygon([(x, y), (x + 6, y + 4), (x + 6, y), (x, y + 4)])
    tiny, far = shapely.box(x + 9, y + 1, x + 10, y + 2), shapely.box(x - 90, y, x - 80, y + 9)
    shapes = [shapely.MultiPolygon(scene.outlines[:2]), *scene.outlines[2:], scene.outlines[5], bow, tiny, far, None]
    labels = read_roof_labels(save(tmp_path / "a.gpkg", shapes), mosaic)
    assert labels.summary() == (
        "20 roofs from footprints. Skipped: 1 with no polygon, 1 outside the imagery, 1 repeated, 1 under 2 m². "
        "No area is marked as complete."
    )
    shown = labels.skipped.on_map(mosaic)
    assert dict(zip(shown.causes, shown.shapes, strict=True))["under 2 m²"].contains(tiny) and len(shown.shapes) == 3


def test_faces_are_parted_by_a_building_number_that_some_lack(scene, mosaic, tmp_path):
    x, y = scene.bounds[:2]
    faces = [shapely.box(x + 5 * n, y + 5, x + 5 * n + 5, y + 15) for n in range(5)]
    path = save(tmp_path / "faces.gpkg", faces, Building=pandas.array([1, 1, None, None, 0], "Int64"))
    assert [len(roof.faces) for roof in read_roof_labels(path, mosaic).roofs] == [2, 2, 1]


def test_a_terrace_is_footprints_unless_the_user_says_faces(scene, mosaic, tmp_path):
    x, y = scene.bounds[:2]
    path = save(tmp_path / "row.gpkg", [shapely.box(x + 5 * n, y + 5, x + 5 * n + 5, y + 15) for n in range(8)])
    assert [len(read_roof_labels(path, mosaic, kind=kind).roofs) for kind in ("auto", "faces")] == [8, 1]


@pytest.mark.parametrize("layer", ["", ":faces", ":buildings"])
def test_of_results_only_what_was_reviewed_counts(scene, mosaic, tmp_path, layer):
    houses = [house for house in scene.houses if len(house.faces) > 1][:5]
    fields = {
        "building_id": range(5),
        "review": ["accepted", "edited", "rejected", None, "edited"],
        "source": ["graph"] * 4 + ["drawn"],
        "faces": 2,
        "confidence": 0.9,
    }
    path = save(tmp_path / "roofs.gpkg", [house.outline for house in houses], layer="buildings", **fields)
    faces = [(n, face) for n, house in enumerate(houses[:4]) for face in house.faces] + [(4, houses[4].outline)]
    save(path, [face for _, face in faces], layer="faces", building_id=[n for n, _ in faces])
    labels = read_roof_labels(f"{path}{layer}", mosaic)
    assert [len(roof.faces) for roof in labels.roofs[:2]] == [len(house.faces) for house in houses[:2]]
    assert labels.roofs[2].faces is None
    assert (len(labels.roofs), len(labels.rejected), len(labels.unreviewed)) == (3, 1, 1)


def test_labels_that_cannot_be_placed_are_refused(scene, mosaic, tmp_path):
    save(tmp_path / "far.gpkg", [shapely.box(0, 0, 9, 9)])
    save(tmp_path / "bare.shp", scene.outlines)
    (tmp_path / "bare.prj").unlink()
    causes = {"far.gpkg": "CRS wrong", "bare.shp": "has no CRS", "far.gpkg:x": "no layer 'x'", "no.shp": "no file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_roof_labels(tmp_path / name, mosaic)


def test_pairs_may_be_semi_detached_or_gabled_so_the_user_is_asked(scene, mosaic, tmp_path):
    x, y = scene.bounds[:2]
    halves = [shapely.box(left, y + 5, left + 5, y + 15) for n in range(4) for left in (x + 14 * n, x + 14 * n + 5)]
    with pytest.raises(InputError, match=r"semi-detached.*--polygons"):
        read_roof_labels(path := save(tmp_path / "osm.gpkg", halves, building=["house"] * 8), mosaic)
    assert [len(read_roof_labels(path, mosaic, kind=kind).roofs) for kind in ("footprints", "faces")] == [8, 4]
    told = {"footprint": {}, "faces": {}, "a": {"building_id": range(8)}, "b": {"roof_id": np.arange(8) // 2}}
    kinds = [read_roof_labels(save(tmp_path / f"{name}.gpkg", halves, **told[name]), mosaic).kind for name in told]
    assert kinds == ["footprints", "faces"] * 2
