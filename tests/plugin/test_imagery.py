from osgeo import gdal
from qgis.core import QgsGeometry, QgsRasterLayer


def test_a_copy_keeps_a_palette_and_its_clear_entry(tmp_path):
    from mansard.plugin.core.imagery import Imagery

    colours, pixels = [(200, 30, 10, 255), (0, 0, 0, 0), (5, 90, 250, 255)], bytes([0, 1, 2, 2] * 16)
    palette, raster = gdal.ColorTable(), gdal.GetDriverByName("MEM").Create("", 8, 8)
    for index, colour in enumerate(colours):
        palette.SetColorEntry(index, colour)
    raster.GetRasterBand(1).SetColorTable(palette)
    raster.WriteRaster(0, 0, 8, 8, pixels)
    # A CRS that is set in the project makes QGIS read the file for the engine.
    gdal.Translate(str(tmp_path / "palette.png"), raster, outputBounds=[500_000, 8, 500_008, 0])
    layer = QgsRasterLayer(str(tmp_path / "palette.png"))
    layer.setCrs(layer.crs().fromEpsgId(32631))
    path = Imagery(layer).file(None, QgsGeometry.fromRect(layer.extent()), tmp_path, lambda *_: None, lambda: False)
    copy = gdal.Open(path)
    band = copy.GetRasterBand(1)
    assert [band.GetColorTable().GetColorEntry(index) for index in range(3)] == colours
    assert band.GetNoDataValue() == 1 and copy.ReadRaster() == pixels
