"""A roofs GeoPackage reads the same, however its user has saved it."""

import geopandas
import numpy as np
import pytest
import shapely
from mansard import InputError
from mansard.engine.roofs.storage.reading import StoredRoofs, is_rejected, own_fields, rows_by_building

BOXES = [shapely.box(500_000 + x, 6_100_000, 500_010 + x, 6_100_012) for x in (0, 20, 40)]


def save(path, layer, shapes=BOXES, crs=32631, **columns):
    geopandas.GeoDataFrame(columns, geometry=shapes, crs=32631).to_crs(crs).to_file(path, layer=layer)
    return path


def test_fields_and_layers_that_a_file_lacks_read_as_null(tmp_path):
    roofs = StoredRoofs(save(tmp_path / "a.gpkg", "buildings", building_id=[1, 2, 3]))
    buildings = roofs.layer("buildings")
    assert buildings.row(1) == dict.fromkeys(own_fields("buildings")) | {"building_id": 2, "geometry": BOXES[1]}
    assert not is_rejected(buildings).any()
    assert list(roofs.layer("edges").columns) == list(own_fields("edges")) and not len(roofs.layer("edges").geometry)


def test_promoted_shapes_other_types_and_a_reprojected_layer_are_restored(tmp_path):
    multi = [shapely.MultiPolygon([box]) for box in BOXES]
    path = save(tmp_path / "a.gpkg", "Buildings", multi, BUILDING_ID=[1.0, None, 3.0], review=["Rejected ", "", None])
    roofs = StoredRoofs(save(path, "faces", multi, 4326, building_id=["1", "3", "3"]))
    buildings, faces = roofs.layer("buildings"), roofs.layer("faces")
    assert list(buildings.geometry) == BOXES and shapely.equals_exact(faces.geometry, BOXES, 1e-6).all()
    assert rows_by_building(buildings) == {1: [0], None: [1], 3: [2]} and rows_by_building(faces) == {1: [0], 3: [1, 2]}
    assert buildings.columns["review"].tolist() == ["rejected", None, None]
    assert roofs.layer("faces", keyed=True).columns["fid"].tolist() == [1, 2, 3]


def test_a_field_of_the_user_that_has_a_name_of_ours_is_kept_apart(tmp_path):
    path = save(
        tmp_path / "a.gpkg", "buildings", building_id=[1, 2, 3], confidence=["high", "low", None], Note=[*"abc"]
    )
    columns = StoredRoofs(path).layer("buildings").columns
    assert np.isnan(columns["confidence"]).all()
    assert list(columns["user_confidence"]) == ["high", "low", None] and list(columns["Note"]) == [*"abc"]


def test_another_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a GeoPackage of roofs"):
        StoredRoofs(save(tmp_path / "a.gpkg", "plots"))
