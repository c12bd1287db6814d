import sqlite3
from contextlib import closing

import geopandas
import pytest
import shapely
from mansard.engine.io.provenance import (
    back_up_if_edited,
    file_names,
    read_metadata,
    read_provenance,
    record_provenance,
    version,
)


@pytest.fixture
def output(tmp_path):
    path = tmp_path / "roofs #1.gpkg"
    geopandas.GeoDataFrame({"n": [1]}, geometry=[shapely.box(0, 0, 1, 1)], crs=32631).to_file(path, layer="buildings")
    record_provenance(path, "a.tif", "bundled")
    return path


def test_later_runs_add_to_the_provenance(output):
    record_provenance(output, "b.tif", "bundled")
    assert read_provenance(output) == {"imagery": "a.tif; b.tif", "model": "bundled", "version": version()}
    assert geopandas.read_file(output).crs == 32631 and list(output.parent.iterdir()) == [output]


def test_provenance_is_found_on_a_layer_that_is_no_longer_the_first(output):
    frame, metadata = geopandas.read_file(output), read_metadata(output)
    frame.to_file(copy := output.with_name("copy.gpkg"), layer="mine")
    frame.to_file(copy, layer="buildings", layer_metadata=metadata)
    assert read_provenance(copy) == read_provenance(output) != {}


def test_names_leave_out_folders_and_secrets():
    paths = "/home/me/a.tif", "https://host/b.tif?key=a/b", "https://me:word@host"  # pragma: allowlist secret
    assert file_names(paths) == "a.tif, b.tif, host"


@pytest.mark.parametrize(
    "edit", ["DELETE FROM buildings", "ALTER TABLE buildings ADD note TEXT", "CREATE TABLE layer_styles (qml TEXT)"]
)
def test_only_an_edited_file_is_backed_up(output, edit):
    assert back_up_if_edited(output) == "" and list(output.parent.iterdir()) == [output]
    with closing(sqlite3.connect(output)) as database, database:
        database.execute(edit)
    for name in "roofs #1.backup-1.gpkg", "roofs #1.backup-2.gpkg":
        assert name in back_up_if_edited(output)
        assert (output.parent / name).read_bytes() == output.read_bytes()
