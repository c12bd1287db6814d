import numpy as np
import pytest
from affine import Affine
from imagery import view
from mansard.engine.io.raster.mosaic import open_mosaic

ROWS, COLUMNS = np.indices((480, 960))
BEYOND = COLUMNS > 400 + ROWS / 2


def collared(scene, colour):
    return np.where(BEYOND, np.reshape(colour, (-1, 1, 1)), scene.pixels).astype(np.uint8)


@pytest.mark.parametrize(
    ("kind", "white", "nodata"),
    [("uint8", 255, 0), ("uint8", 255, 255), ("uint16", 65535, 0), ("uint16", 65535, 65535), ("float32", 255, 255)],
)
def test_a_nodata_value_punches_out_no_white_roofs_or_shadows_even_at_the_rim(scene, tmp_path, kind, white, nodata):
    pixels = scene.pixels.copy()
    pixels[:, 100:130, 100:400] = pixels[:, -30:, 300:360] = 0
    pixels[:, 200:300, 300:400] = pixels[:, :80, :100] = 255
    deep = pixels.astype(kind) * (white // 255)
    image, valid, _ = view(scene, scene.save(tmp_path / "a.tif", deep, nodata=nodata))
    assert valid.all() and (image == pixels).all()


@pytest.mark.parametrize("colour", [0, 255])
def test_an_alpha_band_is_believed(scene, tmp_path, colour):
    pixels = np.concatenate([collared(scene, colour), np.full((1, 480, 960), 255, np.uint8)])
    assert view(scene, scene.save(tmp_path / "a.tif", pixels))[1].all()


@pytest.mark.parametrize("colour", [0, 3, 250, 254, 255, (255, 0, 0)])
def test_a_collar_does_not_hide_the_tile_beneath(scene, tmp_path, colour):
    image, valid, _ = view(scene, scene.save(tmp_path / "a.tif", collared(scene, colour)), scene.raster)
    assert valid.all() and (image == scene.pixels).all()


@pytest.mark.parametrize("colour", [0, 255])
@pytest.mark.parametrize("options", [{}, {"photometric": "ycbcr", "jpeg_quality": 50}])
def test_nor_does_the_fringe_that_jpeg_gives_it(scene, tmp_path, colour, options):
    first = scene.save(
        tmp_path / "a.tif", collared(scene, colour), nodata=colour, compress="jpeg", tiled=True, **options
    )
    image, valid, _ = view(scene, first, scene.raster)
    assert valid.all() and (image == scene.pixels)[:, BEYOND].all()
    assert view(scene, first)[1][COLUMNS < 372 + ROWS / 2].all()


def test_a_collar_need_not_reach_a_corner(scene, tmp_path):
    notched = np.where(abs(COLUMNS - 480) < 200 - ROWS, np.uint8(254), scene.pixels)
    assert (view(scene, scene.save(tmp_path / "a.tif", notched), scene.raster)[0] == scene.pixels).all()


def test_a_sliver_along_the_rim_is_a_collar(scene, tmp_path):
    pixels = scene.pixels.copy()
    pixels[..., -2:] = 0
    assert (view(scene, scene.save(tmp_path / "a.tif", pixels, nodata=0))[1] == (COLUMNS < 958)).all()


@pytest.mark.parametrize("colour", [0, 254])
@pytest.mark.parametrize("step", [1, 4])
def test_a_buildings_small_patch_has_the_same_collar_as_a_block(scene, tmp_path, colour, step):
    with open_mosaic([scene.save(tmp_path / "a.tif", collared(scene, colour))]) as mosaic:
        patch = mosaic.ground_from_map @ scene.transform @ Affine.translation(480, 220) @ Affine.scale(step)
        valid = mosaic.read(patch, (48 // step,) * 2)[1]
    beyond = BEYOND[220:268, 480:528][step // 2 :: step, step // 2 :: step]
    assert not valid[beyond].any() and valid[~beyond].mean() > 0.85
