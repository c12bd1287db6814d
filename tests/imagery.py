"""What the tests of reading imagery share. No network runs in them: they compare what the networks would see."""

import numpy as np
from affine import Affine
from mansard.engine.io.raster.mosaic import open_mosaic


def view(scene, *rasters, **options):
    """The scene's ground on its own pixels: the bands as in `scene.pixels`, the mask of data, and the remarks."""
    with open_mosaic(rasters, **options) as mosaic:
        mosaic.check(mosaic.map_extent)
        image, valid = mosaic.read(mosaic.ground_from_map @ scene.transform, (960, 480))
        return image.transpose(2, 0, 1).astype(int), valid, " ".join(mosaic.remarks)


def halves(scene, folder, west=None, east=None):
    """Two tiles, each cut from its own version of the scene."""
    west, east = (scene.pixels if each is None else each for each in (west, east))
    folder.mkdir(parents=True, exist_ok=True)
    moved = scene.transform @ Affine.translation(480, 0)
    return scene.save(folder / "west.tif", west[..., :480]), scene.save(
        folder / "east.tif", east[..., 480:], transform=moved
    )


def raw_counts(pixels):
    return pixels * np.uint16(3) + np.random.default_rng(0).integers(200, 203, pixels.shape, np.uint16)
