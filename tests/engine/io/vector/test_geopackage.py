import signal
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import shapely
from mansard.engine.io.vector import geopackage
from mansard.engine.io.vector.table import Table
from pyproj import CRS


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_disk_with_room_for_the_features_but_not_their_index_is_a_failure(tmp_path):
    def write(path):
        geopackage.append(path, {"a": ("Point", {})}, {"a": points}, CRS(4326))
        return path

    resource, points = pytest.importorskip("resource"), Table(shapely.points(np.arange(2000).reshape(-1, 2) / 100))
    with closing(sqlite3.connect(whole := write(tmp_path / "whole.gpkg"))) as database:
        assert database.execute("SELECT count(*) FROM rtree_a_geom").fetchone() == (1000,)
    handler, before = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (whole.stat().st_size - 20_000, before[1]))
    try:
        with pytest.raises(OSError, match="spatial index"):
            write(tmp_path / "cut.gpkg")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)
