import sqlite3
from contextlib import closing

import geopandas
import pyogrio
import pytest
import shapely
from mansard import InputError
from mansard.engine.io.vector.edits import Edit, LayerEdits, apply_edits

LAYER = 'the "plots"'


@pytest.fixture
def path(tmp_path):
    boxes = [shapely.force_3d(shapely.MultiPolygon([shapely.box(x, 0, x + 1, 1)])) for x in (0, 2, 4)]
    frame = geopandas.GeoDataFrame({"note": list("abc")}, geometry=boxes, crs=32631)
    frame.to_file(tmp_path / "a.gpkg", layer=LAYER)
    return tmp_path / "a.gpkg"


def test_edits_keep_the_spatial_index_and_the_layers_geometry_type(path):
    edits = [
        Edit(1, None),
        Edit(2, {"note": 7}, shapely.box(10, 0, 11, 1)),
        Edit(None, {}, shapely.box(12, 0, 13, 1), inherited={"own": 1}),
    ]
    apply_edits(path, {LAYER: LayerEdits(edits, renamed={"note": "own"}, added={"note": "INTEGER"})})
    found = geopandas.read_file(path, bbox=(9, 0, 20, 1), fid_as_index=True)
    assert found.own.to_dict() == {2: "b", 4: "a"} and found.note[2] == 7
    assert set(found.geom_type) == {"MultiPolygon"} and found.has_z.all()
    assert geopandas.read_file(path, bbox=(0, 0, 3, 1)).empty
    info = pyogrio.read_info(path)
    assert info["features"] == 3 and info["total_bounds"][2] == 13


def test_a_refused_edit_takes_the_others_back(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute('CREATE UNIQUE INDEX once ON "the ""plots""" (note)')
    before = path.read_bytes()
    with pytest.raises(InputError, match="constraint"):
        apply_edits(path, {LAYER: LayerEdits([Edit(1, None), Edit(2, {"note": "c"})], added={"more": "TEXT"})})
    assert path.read_bytes() == before
