"""Footprints and areas, saved as users have them, give the same polygons."""

import json
import sqlite3
from contextlib import closing
from datetime import date
from zipfile import ZipFile

import geopandas
import numpy as np
import pandas
import pytest
import shapely
from mansard import InputError
from mansard.engine.io.vector.footprints import read_footprints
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


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("suffix", ["shp", "gpkg", "parquet"])
def test_a_layer_with_no_crs_is_refused_until_it_is_given(tmp_path, suffix):
    frame, path = geopandas.GeoDataFrame(geometry=PLOTS), tmp_path / f"a.{suffix}"
    frame.to_parquet(path) if suffix == "parquet" else frame.to_file(path)
    with pytest.raises(InputError, match=r"has no CRS.*--footprints-crs"):
        read_polygons(path, UTM)
    assert shapely.equals(read_polygons(path, UTM, NEAR, "EPSG:32631").shapes, PLOTS).all()


@pytest.mark.parametrize("boxes", [False, True])
@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_geoparquet_gives_the_polygons_that_are_near_with_their_attributes(tmp_path, boxes, encoding):
    columns = {"id": pandas.array([2**60 + 1, None, 3], "Int64"), "names": [{"primary": "Ærø"}, None, None]}
    columns |= {"use": pandas.Categorical(["shop", None, "shop"]), "built": [date(1930, 1, 2), None, None]}
    frame = geopandas.GeoDataFrame(columns, geometry=PLOTS, crs=UTM).to_crs(4326)
    frame.to_parquet(
        path := tmp_path / "a.parquet", write_covering_bbox=boxes, row_group_size=1, geometry_encoding=encoding
    )
    polygons = read_polygons(path, UTM, PLOTS[0].buffer(15))
    assert shapely.hausdorff_distance(polygons.shapes, PLOTS[:2]).max() < 0.01
    assert {name: column.tolist() for name, column in polygons.columns.items()} == {
        "id": [2**60 + 1, None],
        "names": ['{"primary": "Ærø"}', None],
        "use": ["shop", None],
        "built": [date(1930, 1, 2), None],
    }
    assert not read_polygons(path, UTM, shapely.box(400_000, 6e6, 400_100, 6.1e6)).features
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        read_polygons(path, UTM)


def test_geoarrow_keeps_parts_and_holes_and_passes_over_nulls(tmp_path):
    yard = PLOTS[0].difference(PLOTS[0].buffer(-3))
    shapes = shapely.force_3d([None, shapely.MultiPolygon([yard, PLOTS[1]]), PLOTS[2]], 7)
    geopandas.GeoDataFrame(geometry=shapes, crs=UTM).to_parquet(tmp_path / "a.pq", geometry_encoding="geoarrow")
    polygons = read_polygons(tmp_path / "a.pq", UTM)
    assert polygons.rows.tolist() == [1, 1, 2] and shapely.equals(polygons.shapes, [yard, *PLOTS[1:]]).all()


@pytest.mark.parametrize(("name", "inner"), [("a.ZIP", "a.shp"), ("a.zip", "data/x/a.shp"), ("a.zip", "data/a.gpkg")])
def test_a_layer_in_a_zip_or_a_folder_is_found_at_any_depth(tmp_path, name, inner):
    (path := tmp_path / "in" / inner).parent.mkdir(parents=True)
    save(path)
    with ZipFile(tmp_path / name, "w") as archive:
        archive.writestr(f"__MACOSX/._{path.name}", "not a layer")
        for file in path.parent.iterdir():
            archive.write(file, file.relative_to(tmp_path / "in"))
    for vector in tmp_path / name, f"{tmp_path / name}:a", tmp_path / "in":
        assert list(read_polygons(vector, UTM, NEAR).columns["Name"]) == ["Ærø", "屋", "c"]


def test_a_zip_may_hold_just_one_file(tmp_path):
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(save(tmp_path / "a.geojson"), "plots é.geojson")
    assert shapely.equals(read_polygons(tmp_path / "a.zip", UTM).shapes, PLOTS).all()


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_a_shapefile_that_does_not_state_its_encoding_keeps_its_text(tmp_path, encoding):
    frame = geopandas.GeoDataFrame({"größe": ["Müller"]}, geometry=PLOTS[:1], crs=UTM)
    frame.to_file(path := tmp_path / "a.shp", encoding=encoding)
    path.with_suffix(".cpg").unlink()
    assert read_polygons(path, UTM).columns == read_polygons(tmp_path, UTM).columns == {"größe": "Müller"}


@pytest.mark.filterwarnings("ignore:Measured")
@pytest.mark.parametrize("dimensions", ["z = 1", "m = 1", "z = 1, m = 1"])
def test_a_geopackage_of_any_geometry_with_z_or_m_is_read(tmp_path, dimensions):
    path = save(tmp_path / "a.gpkg", list(shapely.force_3d(PLOTS, 7)), geometry_type="Unknown")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"UPDATE gpkg_geometry_columns SET {dimensions}")
    assert shapely.equals(read_polygons(path, UTM).shapes, PLOTS).all()


@pytest.mark.parametrize("key", ["fid", "bag_id"])
def test_a_geopackages_primary_key_is_an_attribute(tmp_path, key):
    frame = geopandas.GeoDataFrame({key: [7, 2**40, 2**41]}, geometry=PLOTS, crs=UTM)
    frame.to_file(tmp_path / "a.gpkg", FID=key)
    assert read_polygons(tmp_path / "a.gpkg", UTM, PLOTS[1]).columns == {key: 2**40}


@pytest.mark.parametrize(
    ("ids", "properties", "columns"),
    [
        ([0, 1], {}, {"id": [0, 1]}),
        ([2**60 + 1, None], {}, {"id": [2**60 + 1, None]}),
        (["way/7", "way/9"], {}, {"id": ["way/7", "way/9"]}),
        (["way/7", "way/9"], {"id": "x"}, {"feature_id": ["way/7", "way/9"], "id": ["x", "x"]}),
        ([None, None], {}, {}),
    ],
)
def test_a_geojson_features_id_is_an_attribute(tmp_path, ids, properties, columns):
    features = [
        {"type": "Feature", "properties": properties, "geometry": shapely.box(3, 55, 3.001, 55.001).__geo_interface__}
        | ({} if key is None else {"id": key})
        for key in ids
    ]
    (path := tmp_path / 'a "b".geojson').write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert {name: column.tolist() for name, column in read_polygons(path, UTM).columns.items()} == columns


def test_a_time_with_no_zone_is_text_since_a_geopackages_times_are_in_utc(tmp_path):
    seen = np.array(["2020-05-01T12:30", "NaT"], "datetime64[ms]")
    geopandas.GeoDataFrame({"seen": seen}, geometry=PLOTS[:2], crs=UTM).to_file(tmp_path / "a.fgb", SPATIAL_INDEX=False)
    assert read_polygons(tmp_path / "a.fgb", UTM).columns["seen"].tolist() == ["2020-05-01T12:30:00", None]


def test_footprints_that_are_listed_twice_count_once(tmp_path):
    redrawn, annex = shapely.affinity.translate(PLOTS[0], 1.5, 1), PLOTS[0].buffer(-3)
    footprints = read_footprints(save(tmp_path / "a.gpkg", [PLOTS[0], PLOTS[0].reverse(), redrawn, annex]), UTM, NEAR)
    assert (footprints.rows.tolist(), footprints.features, footprints.repeats) == ([0, 3], 2, 2)


@pytest.mark.parametrize("suffix", ["gpkg", "geojson"])
@pytest.mark.parametrize("middle", [180, -180])
@pytest.mark.parametrize("crs", [4326, 3460])
def test_footprints_on_both_sides_of_180_degrees_are_on_one_map(tmp_path, suffix, middle, crs):
    def box(west, east):
        return shapely.box(west, -16.8, east, -16.7999)

    split = shapely.MultiPolygon([box(179.9999, 180), box(-180, -179.9999)])
    shapes = [box(179.9996, 179.9997), box(-179.9997, -179.9996), box(180.0005, 180.0006), split, box(3, 3.0001)]
    geopandas.GeoSeries(shapes, crs=4326).to_file(path := tmp_path / f"a.{suffix}")
    near = geopandas.GeoSeries([box(middle - 0.001, middle + 0.001).buffer(0.001)], crs=4326).to_crs(crs)[0]
    polygons = read_polygons(path, CRS(crs), near)
    assert len(polygons.shapes) == 4 and near.contains(polygons.shapes).all()


def test_wrongly_labelled_text_and_impossible_dates_are_refused(tmp_path):
    save(tmp_path / "a.shp", PLOTS[:1], encoding="cp1252").with_suffix(".cpg").write_text("UTF-8")
    (path := save(tmp_path / "a.geojson", PLOTS[:1])).write_bytes(
        path.read_bytes().replace("Ærø".encode(), b"2020-02-31")
    )
    for name, cause in ("a.shp", "encoding"), ("a.geojson", "date"):
        with pytest.raises(InputError, match=cause):
            read_polygons(tmp_path / name, UTM)
        assert read_area(tmp_path / name, UTM).equals(PLOTS[0])


def test_the_rejected_buildings_of_a_result_are_no_footprints(tmp_path):
    columns = {"building_id": [1, 2, 3], "review": [None, "Rejected ", "accepted"]}
    for name in "coverage", "buildings":
        geopandas.GeoDataFrame(columns, geometry=PLOTS, crs=UTM).to_file(tmp_path / "a.gpkg", layer=name)
    polygons = read_polygons(tmp_path / "a.gpkg", UTM)
    assert polygons.columns["building_id"][polygons.rows].tolist() == [1, 3] and polygons.features == 2


def test_a_shapefile_that_lacks_a_part_is_refused_by_its_name(tmp_path):
    save(tmp_path / "a.shp").with_suffix(".shx").unlink()
    with pytest.raises(InputError, match=r"Unable to open .*a\.SHX\.$"):
        read_polygons(tmp_path / "a.shp", UTM)
