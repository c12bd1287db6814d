import sqlite3
from contextlib import closing

import pytest
from osgeo import ogr
from qgis.core import QgsFeature, QgsGeometry

KINDS = {"note": ogr.OFTString, "n": ogr.OFTInteger64, "day": ogr.OFTDate, "at": ogr.OFTDateTime, "blob": ogr.OFTBinary}


def sql(path, statement):
    from mansard.plugin.editing.transaction import transaction

    with transaction(path) as file:
        file.ExecuteSQL(statement)


def rows(path):
    with closing(sqlite3.connect(path)) as file:
        return file.execute("SELECT * FROM points ORDER BY fid").fetchall()


@pytest.fixture
def writer(tmp_path):
    from mansard.plugin.editing.writer import Writer

    file = ogr.GetDriverByName("GPKG").CreateDataSource(str(path := tmp_path / "own.gpkg"))
    layer = file.CreateLayer("points", geom_type=ogr.wkbPoint)
    for name, kind in KINDS.items():
        layer.CreateField(ogr.FieldDefn(name, kind))
    layer = file = None
    writer = Writer(path, ["points"])
    writer.add({"points": [writer.feature("points", QgsGeometry.fromWkt("POINT (1 2)"), n=2**60 + 1)]})
    sql(path, "UPDATE points SET note = 'é', day = '2026-03-04', at = '2026-03-04T05:06:07.890Z', blob = x'00ff'")
    return writer


def change(writer, wkt=None, **values):
    (old,) = writer.layers["points"].getFeatures()
    new = QgsFeature(old)
    new.setGeometry(QgsGeometry.fromWkt(wkt) if wkt else old.geometry())
    for name, value in values.items():
        new[name] = value
    return writer.change({"points": [old]}, {"points": [new]})


def test_a_deleted_feature_comes_back_with_its_id_and_values_of_every_type(writer):
    before = rows(writer.path)
    writer.change({"points": list(writer.layers["points"].getFeatures())}, {"points": []})
    assert not rows(writer.path)
    writer.undo()
    assert rows(writer.path) == before


def test_undo_and_redo_leave_what_was_typed_meanwhile(writer):
    (before,) = rows(writer.path)
    change(writer, "POINT (3 4)", n=5)
    sql(writer.path, "UPDATE points SET note = 'typed', n = 6")
    (moved,) = rows(writer.path)
    writer.undo()
    assert rows(writer.path) == [(*before[:2], "typed", 6, *before[4:])]
    writer.redo()
    assert rows(writer.path) == [moved] and moved[1] != before[1]


def test_a_step_that_changes_nothing_is_none(writer):
    assert change(writer, note="é") is None and not writer.done


def test_undo_leaves_a_geometry_that_was_changed_elsewhere(writer):
    from mansard.plugin.common import PluginError

    change(writer, "POINT (3 4)", n=5)
    sql(writer.path, "UPDATE points SET geom = NULL")
    before = rows(writer.path)
    with pytest.raises(PluginError, match="reshaped"):
        writer.undo()
    assert rows(writer.path) == before and not writer.done


def test_undo_asks_before_it_removes_a_feature_with_a_typed_value(writer):
    from mansard.plugin.common import PluginError

    writer.change({}, {"points": [writer.feature("points", QgsGeometry.fromWkt("POINT (5 6)"))]})
    sql(writer.path, "UPDATE points SET note = 'typed'")
    before = rows(writer.path)
    with pytest.raises(PluginError, match="note has since been set to 'typed'"):
        writer.undo()
    assert writer.undo() and rows(writer.path) == before[:1]
    assert writer.redo() and rows(writer.path) == before
