"""The same scene, saved as users have it, gives the same buildings."""

import numpy as np
import PIL.Image
import psutil
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from mansard import InputError, vectorize_roofs
from mansard.engine.imagery.mosaic import open_mosaic
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from support import assert_clean, f1, layer, shapes

FEET = "+proj=tmerc +lon_0=3 +lat_0=55 +ellps=WGS84 +units=us-ft"


def warped(crs):
    def save(scene, path):
        with (
            rasterio.open(scene.raster) as file,
            WarpedVRT(file, crs=crs, resampling=Resampling.cubic, add_alpha=True) as view,
        ):
            rasterio.shutil.copy(view, path, driver="GTiff")

    return save


def with_palette(scene, path):
    picture = PIL.Image.fromarray(scene.pixels.transpose(1, 2, 0)).quantize()
    with rasterio.open(scene.save(path, np.array(picture)[None]), "r+") as file:
        file.write_colormap(1, dict(enumerate(map(tuple, np.reshape(picture.getpalette(), (-1, 3)).tolist()))))


def with_nan(scene, path):
    pixels = scene.pixels / np.float32(255)
    pixels[:, :20] = np.nan
    scene.save(path, pixels)


WAYS = {
    "degrees": warped("EPSG:4326"),
    "web mercator": warped("EPSG:3857"),
    "feet with no EPSG code": warped(FEET),
    "south up": lambda s, path: s.save(path, s.pixels[:, ::-1], transform=s.transform @ Affine(1, 0, 0, 0, -1, 480)),
    "turned": lambda s, path: s.save(path, s.pixels.transpose(0, 2, 1), transform=s.transform @ Affine.permutation()),
    "11 bits": lambda s, path: s.save(path, s.pixels.astype(np.uint16) * 7 + 150),
    "an untagged white collar": lambda s, path: s.save(
        path, np.pad(s.pixels * np.uint16(8), [(0, 0), (0, 300), (0, 0)], constant_values=65535)
    ),
    "float with NaN": with_nan,
    "BGR": lambda s, path: s.save(path, s.pixels[::-1], ["blue", "green", "red"], photometric="minisblack"),
    "infrared tagged as alpha": lambda s, path: s.save(
        path, np.concatenate([s.pixels, s.pixels[1:2] * (s.pixels[:1] < 130)])
    ),
    "palette": with_palette,
}


@pytest.mark.parametrize("way", WAYS)
def test_the_way_of_saving_does_not_matter(scene, tmp_path, way):
    WAYS[way](scene, raster := tmp_path / "scene.tif")
    vectorize_roofs(raster, output := tmp_path / "roofs.gpkg")
    assert_clean(output)
    assert f1(shapes(scene.roofs), shapes(output)) >= 0.9
    buildings = layer(output, "buildings")
    with rasterio.open(raster) as file:
        assert buildings.crs == file.crs
    assert buildings.area_m2.to_numpy() == pytest.approx([shape.area for shape in shapes(output)], rel=0.002, abs=0.01)


def test_buildings_across_the_border_of_two_tiles_are_whole(scene, tmp_path):
    west = scene.save(tmp_path / "west.tif", scene.pixels[:, :, :241])
    east = scene.save(
        tmp_path / "east.tif", scene.pixels[:, :, 241:], transform=scene.transform @ Affine.translation(241, 0)
    )
    vectorize_roofs([west, east], output := tmp_path / "roofs.gpkg")
    assert f1(shapes(scene.roofs), shapes(output)) == 1


def test_hundreds_of_tiles_keep_few_files_open(scene, tmp_path):
    tiles = [
        scene.save(
            tmp_path / f"{x}_{y}.tif",
            scene.pixels[:, y : y + 40, x : x + 40],
            transform=scene.transform @ Affine.translation(x, y),
        )
        for y in range(0, 480, 40)
        for x in range(0, 960, 40)
    ]
    with open_mosaic(tiles) as mosaic:
        image, valid = mosaic.read(mosaic.ground_from_map @ scene.transform, (960, 480))
        assert len(psutil.Process().open_files()) < 100
    assert valid.all() and (image == scene.pixels.transpose(1, 2, 0)).all()


def test_nodata_has_no_buildings_and_no_coverage(scene, tmp_path):
    pixels = scene.pixels.clip(1)
    pixels[:, :, 480:] = 0
    result = vectorize_roofs(scene.save(tmp_path / "half.tif", pixels, nodata=0), output := tmp_path / "roofs.gpkg")
    assert f1(scene.outlines[:9], shapes(output)) > 0.9
    assert layer(output, "coverage").union_all().area == pytest.approx(96 * 96, rel=0.01)
    assert "50% of the area has no imagery" in result.outcome()


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda s, path: s.save(path, crs=None), "has no CRS"),
        (lambda s, path: s.save(path, crs=None, transform=None), "not georeferenced"),
        (lambda s, path: s.save(path, transform=s.transform @ Affine.scale(10)), "2 m a pixel, which is too coarse"),
        (lambda s, path: s.save(path, crs="EPSG:4326"), "Is the CRS right"),
        (lambda s, path: s.save(path, s.pixels[:1].astype(np.float32)), "elevation model"),
        (lambda s, path: path.write_bytes(s.raster.read_bytes()[:400_000]), "cannot be read"),
        (lambda s, path: None, "cannot be read"),
    ],
)
def test_unfit_rasters_are_refused(scene, tmp_path, save, cause):
    save(scene, tmp_path / "bad.tif")
    with pytest.raises(InputError, match=cause):
        vectorize_roofs(tmp_path / "bad.tif", tmp_path / "roofs.gpkg")
    assert not (tmp_path / "roofs.gpkg").exists()
