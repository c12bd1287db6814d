import numpy as np
import pyproj.network
import pytest
import rasterio
from affine import Affine
from imagery import raw_counts, view
from mansard import InputError
from mansard.engine.io.raster.georeference import converted_points, converter
from mansard.engine.io.raster.mosaic import open_mosaic
from pyproj import CRS
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from rasterio.windows import Window

DEGREES = Affine.scale(2e-6, -2e-6)
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def test_datum_grids_are_never_fetched():
    converter.cache_clear()
    pyproj.network.set_network_enabled(True)
    assert not converter(CRS(32631), CRS(4326)).is_network_enabled


def with_gcps(scene, path, pixels, crs="EPSG:32631"):
    places = converted_points(np.array([scene.transform @ pixel for pixel in pixels]), CRS(32631), CRS(crs))
    points = [GroundControlPoint(row, column, *place) for (column, row), place in zip(pixels, places, strict=True)]
    return scene.save(path, gcps=points, crs=crs, transform=None)


@pytest.mark.parametrize("crs", ["EPSG:32631", "EPSG:4326"])
@pytest.mark.parametrize("across", [2, 4])
def test_control_points_place_a_raster(scene, tmp_path, crs, across):
    pixels = [(x, y) for x in np.linspace(10, 900, across) for y in np.linspace(20, 470, across)]
    corner = scene.save(tmp_path / "corner.tif", scene.pixels[:, :2, :2])
    image, valid, _ = view(scene, corner, with_gcps(scene, tmp_path / "a.tif", pixels, crs))
    assert valid.all() and abs(image - scene.pixels).mean() < 0.2


def test_control_points_in_one_line_are_refused(scene, tmp_path):
    with pytest.raises(InputError, match="not in one line"):
        view(scene, with_gcps(scene, tmp_path / "a.tif", [(0, 0), (9, 9), (20, 20)]))


def test_rpcs_place_a_raster_at_their_mean_height(scene, tmp_path):
    one, east, north, up = np.eye(20)[:4]
    rpcs = RPC(
        long_off=3,
        long_scale=2e-6,
        lat_off=55,
        lat_scale=2e-6,
        height_off=700,
        height_scale=9,
        samp_off=-0.5,
        samp_scale=1,
        samp_num_coeff=list(east + up),
        samp_den_coeff=list(one),
        line_off=-0.5,
        line_scale=1,
        line_num_coeff=list(-north),
        line_den_coeff=list(one),
    )
    with open_mosaic([scene.save(tmp_path / "a.tif", rpcs=rpcs, crs=None, transform=None)]) as mosaic:
        image, valid = mosaic.read(mosaic.ground_from_map @ Affine.translation(3, 55) @ DEGREES, (960, 480))
        assert "Orthorectify" in mosaic.remarks[0]
    assert valid.all() and (image == scene.pixels.transpose(1, 2, 0)).all()


def test_tiles_on_both_sides_of_180_degrees_adjoin(scene, tmp_path):
    west, east = (Affine.translation(x, -16.8) @ DEGREES for x in (180 - 480 * 2e-6, -180))
    tiles = [
        scene.save(tmp_path / "west.tif", scene.pixels[..., :480], crs="EPSG:4326", transform=west),
        scene.save(tmp_path / "east.tif", scene.pixels[..., 480:], crs="EPSG:4326", transform=east),
    ]
    with open_mosaic(tiles) as mosaic:
        assert (mosaic.read(mosaic.ground_from_map @ west, (960, 480))[0] == scene.pixels.transpose(1, 2, 0)).all()


def test_the_space_between_the_files_of_a_vrt_is_no_part_of_it(scene, tmp_path):
    scene.save(tmp_path / "a.tif", raw_counts(scene.pixels[:1]))
    source = """<SimpleSource><SourceFilename relativeToVRT="1">a.tif</SourceFilename>
    <SrcRect xOff="0" yOff="0" xSize="960" ySize="480"/><DstRect xOff="{0}" yOff="{0}" xSize="960" ySize="480"/>
    </SimpleSource>"""
    (tmp_path / "far.vrt").write_text(
        f"""<VRTDataset rasterXSize="500960" rasterYSize="500480"><SRS>EPSG:32631</SRS>
        <GeoTransform>{",".join(map(str, scene.transform.to_gdal()))}</GeoTransform>
        <VRTRasterBand dataType="UInt16">{source.format(0)}{source.format(500_000)}</VRTRasterBand></VRTDataset>"""
    )
    with open_mosaic([tmp_path / "far.vrt"]) as mosaic:
        assert mosaic.map_extent.area == pytest.approx(2 * 192 * 96)
    assert abs(view(scene, tmp_path / "far.vrt")[0] - view(scene, tmp_path / "a.tif")[0]).mean() < 5


def test_the_empty_blocks_of_a_large_sparse_geotiff_are_no_part_of_it(scene, tmp_path):
    layout = {"count": 3, "dtype": "uint16", "crs": "EPSG:32631", "tiled": True, "sparse_ok": True}
    with rasterio.open(
        tmp_path / "a.tif", "w", width=40_000, height=40_000, transform=scene.transform, **layout
    ) as file:
        for corner in 0, 128 * 256:
            file.write(scene.pixels * np.uint16(16), window=Window(corner, corner, 960, 480))
    with open_mosaic([tmp_path / "a.tif"]) as mosaic:
        assert mosaic.map_extent.area == pytest.approx(2 * 1024 * 512 * 0.2**2)
    assert abs(view(scene, tmp_path / "a.tif")[0] - scene.pixels).max() <= 1
