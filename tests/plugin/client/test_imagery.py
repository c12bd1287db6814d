from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from driver import features, full_disk
from osgeo import gdal
from qgis.core import QgsGeometry, QgsRasterLayer, QgsRectangle
from qgis.PyQt import sip
from servers import serving


def copy_of(source, folder, damage=lambda: None):
    """A CRS that is set in the project makes QGIS read the file for the engine."""
    from mansard.plugin.client.imagery import Imagery

    layer = QgsRasterLayer(str(source))
    layer.setCrs(layer.crs().fromEpsgId(32632))
    imagery = Imagery(layer)
    damage()
    return imagery.file(None, QgsGeometry.fromRect(layer.extent()), folder, lambda *_: None, lambda: False)


def test_a_copy_keeps_a_palette_and_its_clear_entry(tmp_path):
    colours, pixels = [(200, 30, 10, 255), (0, 0, 0, 0), (5, 90, 250, 255)], bytes([0, 1, 2, 2] * 16)
    palette, raster = gdal.ColorTable(), gdal.GetDriverByName("MEM").Create("", 8, 8)
    for index, colour in enumerate(colours):
        palette.SetColorEntry(index, colour)
    raster.GetRasterBand(1).SetColorTable(palette)
    raster.WriteRaster(0, 0, 8, 8, pixels)
    gdal.Translate(str(tmp_path / "palette.png"), raster, outputBounds=[500_000, 8, 500_008, 0])
    copy = gdal.Open(copy_of(tmp_path / "palette.png", tmp_path))
    band = copy.GetRasterBand(1)
    assert [band.GetColorTable().GetColorEntry(index) for index in range(3)] == colours
    assert band.GetNoDataValue() == 1 and copy.ReadRaster() == pixels


def test_a_file_that_is_cut_short_is_not_copied_as_blank_ground(scene, tmp_path):
    from mansard.plugin.common import PluginError

    gdal.Translate(str(path := tmp_path / "cut.tif"), str(scene.raster))
    path.write_bytes(path.read_bytes()[:400_000])
    with pytest.raises(PluginError, match="cut short"):
        copy_of(path, tmp_path)


def test_a_remote_file_whose_server_fails_is_not_copied_as_blank_ground(town, tmp_path):
    from mansard.plugin.common import PluginError

    gdal.Translate(str(path := tmp_path / "served.tif"), str(town.raster), creationOptions=["TILED=YES"])
    content, outage = path.read_bytes(), []

    def answer(request):
        if not request.path.endswith(".tif") or outage:
            return 503 if outage else 404, {}, b""
        if not request.headers["Range"]:
            return 200, {"Accept-Ranges": "bytes"}, content
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        return 206, {"Content-Range": f"bytes {first}-{last}/{len(content)}"}, content[first : last + 1]

    with serving(answer) as url, pytest.raises(PluginError, match="server"):
        copy_of(f"/vsicurl/{url}/ortho.tif", tmp_path, lambda: outage.append(True))


def test_a_copy_that_does_not_fit_on_the_disk_is_refused(scene, tmp_path):
    from mansard.plugin.common import PluginError

    with pytest.raises(PluginError, match="disk full"), full_disk(300_000):
        copy_of(scene.raster, tmp_path)


def test_a_copy_that_waits_for_a_server_can_be_cancelled(qtbot, tmp_path):
    from mansard.plugin.client.imagery import Imagery
    from mansard.plugin.common import CancelledError

    def answer(request):
        asked.set()
        over.wait(30)
        return 404, {}, b""

    asked, over, area = Event(), Event(), QgsGeometry.fromRect(QgsRectangle(0, 0, 50, 50))
    with serving(answer) as url, ThreadPoolExecutor() as pool:
        imagery = Imagery(QgsRasterLayer(f"type=xyz&zmax=19&url={url}/{{z}}/{{x}}/{{y}}", "a/b: c", "wms"))
        copy = pool.submit(imagery.file, None, area, tmp_path, lambda *_: None, asked.is_set)
        qtbot.waitUntil(copy.done, timeout=20_000)
        over.set()
    assert isinstance(copy.exception(), CancelledError) and (tmp_path / "a_b_ c.tif").exists()


def test_python_does_not_make_the_feedback_that_a_task_uses(scene):
    from mansard.plugin.client.raster_feedback import RasterFeedback

    with RasterFeedback(QgsRasterLayer(str(scene.raster))).watching(lambda: False) as feedback:
        assert not sip.ispycreated(feedback) and not feedback.errors()


def test_the_panel_uses_and_names_a_stretch(app, scene, tmp_path):
    gdal.Translate(str(deep := tmp_path / "deep.tif"), str(scene.raster), options="-ot UInt16 -scale 0 255 100 1120")
    app.add(deep)
    app.run.stretch.setText("100, 1120")
    assert len(features(app.vectorize(), "buildings")) == 9
    assert "stretch from black to white is 100 to 1120" in app.run.outcome.text()
