import pyproj.network
from mansard.engine.io.raster.georeference import converter
from pyproj import CRS


def test_datum_grids_are_never_fetched():
    converter.cache_clear()
    pyproj.network.set_network_enabled(True)
    assert not converter(CRS(32631), CRS(4326)).is_network_enabled
