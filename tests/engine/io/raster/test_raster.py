import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from mansard.engine.io.raster.files import Files
from mansard.engine.io.raster.georeference import converted
from mansard.engine.io.raster.raster import Map, Raster
from support import CRS


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326"])
def test_values_are_scaled_numbers_in_their_place_on_any_map(scene, tmp_path, crs):
    centimetres = np.full((1, 480, 960), 1000, np.uint16)
    centimetres[0, 100, 200:202] = 1650, 9
    with rasterio.open(path := scene.save(tmp_path / "dsm.tif", centimetres, nodata=9), "r+") as file:
        file.scales = [0.01]
    spot = shapely.Point(scene.transform @ (200.5, 100.5))
    spot, around = converted([spot, spot.buffer(5)], pyproj.CRS(CRS), crs := pyproj.CRS(crs))
    raster = Raster(str(path), Files(None), on=Map(crs))
    values, map_from_cells = raster.values(around.bounds)
    column, row = ~map_from_cells @ spot.coords[0]
    assert (column % 1, row % 1) == pytest.approx((0.5, 0.5), abs=0.01)
    assert values[int(row), int(column) - 1 :][:3] == pytest.approx([10, 16.5, np.nan], nan_ok=True)
    assert not raster.values(np.add(around.bounds, 1 if crs.is_geographic else 1000))[0].size
