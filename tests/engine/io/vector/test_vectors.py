"""Footprints and areas, saved as users have them, give the same polygons."""

import geopandas
import numpy as np
import pytest
import shapely
from mansard import InputError
from mansard.engine.io.vector.reading import read_area, read_polygons
from pyproj import CRS

UTM = CRS("EPSG:32631")
PLOTS = [shapely.box(500_000 + x, 6_100_000, 500_010 + x, 6_100_012) for x in (0, 20, 40)]
NEAR = shapely.box(499_990, 6_099_990, 500_100, 6_100_100)


def save(path, shapes=PLOTS, crs=UTM, **options):
    names = ["Ærø", "屋", "c", "d"][: len(shapes)]
    geopandas.GeoDataFrame({"Name": names}, geometry=shapes, crs=UTM).to_crs(crs).to_file(path, **options)
    return path


@pytest.mark.parametrize(
    ("suffix", "crs"),
    [("gpkg", 4979), ("shp", 3857), ("shp.zip", 25832), ("geojson", 4326), ("kml", 4326), ("fgb", 2263)],
)
def test_the_format_and_the_crs_do_not_matter(tmp_path, suffix, crs):
    shapes = [shapely.MultiPolygon(PLOTS[:2]), PLOTS[2]]
    path = save(tmp_path / f"plots é屋.{suffix}", list(shapely.force_3d(shapes, 7)), crs)
    polygons = read_polygons(path, UTM, NEAR)
    order = np.argsort(shapely.bounds(polygons.shapes)[:, 0])
    assert shapely.hausdorff_distance(polygons.shapes[order], PLOTS).max() < 0.01
    assert list(polygons.columns["Name"][polygons.rows[order]]) == ["Ærø", "Ærø", "屋"]
    assert read_area(path, UTM, NEAR).hausdorff_distance(shapely.union_all(PLOTS)) < 0.01


def test_polygons_are_taken_from_collections_and_the_rest_is_left(tmp_path):
    nested = shapely.GeometryCollection([shapely.MultiPolygon(PLOTS[:2]), PLOTS[0].centroid])
    polygons = read_polygons(save(tmp_path / "a.gpkg", [None, PLOTS[2].exterior, nested, shapely.Polygon()]), UTM)
    assert polygons.rows.tolist() == [2, 2] and shapely.union_all(polygons.shapes).equals(shapely.union_all(PLOTS[:2]))


def test_the_one_folder_of_polygons_in_a_kml_file_needs_no_naming(tmp_path):
    ring = "<LinearRing><coordinates>3,55 3.001,55 3,55.001 3,55</coordinates></LinearRing>"
    folders = {
        "pins": "<Point><coordinates>3,55</coordinates></Point>",
        "plots: north": f"<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>",
    }
    body = "".join(f"<Folder><name>{name}</name><Placemark>{it}</Placemark></Folder>" for name, it in folders.items())
    (path := tmp_path / "a.kml").write_text(f"<kml><Document>{body}</Document></kml>")
    assert read_area(path, UTM).equals(read_area(f"{path}:plots: north", UTM))


@pytest.mark.parametrize("box", [(-180, 55.047, 180, 90), (1, 55.047, 5, 56)])
def test_the_long_side_of_an_area_in_degrees_follows_its_parallel(tmp_path, box):
    geopandas.GeoSeries([shapely.box(*box)], crs=4326).to_file(tmp_path / "a.geojson")
    parallel = geopandas.GeoSeries([shapely.Point(3, 55.047)], crs=4326).to_crs(UTM)[0].y
    inside = read_area(tmp_path / "a.geojson", UTM, NEAR).intersection(NEAR)
    assert inside.bounds == pytest.approx((499_990, parallel, 500_100, 6_100_100), abs=0.01)


def test_a_layer_with_no_crs_is_refused(tmp_path):
    save(tmp_path / "a.shp").with_suffix(".prj").unlink()
    with pytest.raises(InputError, match="has no CRS"):
        read_polygons(tmp_path / "a.shp", UTM)


def test_wrongly_labelled_text_and_impossible_dates_are_refused(tmp_path):
    save(tmp_path / "a.shp", PLOTS[:1], encoding="cp1252").with_suffix(".cpg").write_text("UTF-8")
    (path := save(tmp_path / "a.geojson", PLOTS[:1])).write_bytes(
        path.read_bytes().replace("Ærø".encode(), b"2020-02-31")
    )
    for name, cause in ("a.shp", "encoding"), ("a.geojson", "date"):
        with pytest.raises(InputError, match=cause):
            read_polygons(tmp_path / name, UTM)
        assert read_area(tmp_path / name, UTM).equals(PLOTS[0])
