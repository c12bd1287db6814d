"""Real imagery from the data folder, repeated to any size."""

import os
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import rasterio
from affine import Affine

DATA = Path(__file__).parents[2] / os.environ.get("MANSARD_DATA", "../shared/data")
SUBURB, METRES_PER_PIXEL = "rasters/musanze_4band.TIF", 0.3
PHOTO, PHOTO_PX = "photos/lund_12.jpg", (4000, 3000)
PANORAMA, PANORAMA_PX = "panoramas/street.jpg", (5760, 2880)


def data_file(name: str) -> Path:
    if not (DATA / name).exists():
        sys.exit(f"There is no {DATA / name}. MANSARD_DATA names the data folder.")
    return DATA / name


def suburb_tile(folder: Path) -> Path:
    """A suburb of 192 by 192 m in Rwanda, which no bundled model was trained on."""
    with rasterio.open(data_file(SUBURB)) as source:
        pixels, corner = source.read((1, 2, 3)), Affine.translation(source.bounds.left, source.bounds.top)
        grid = {"crs": source.crs, "transform": corner @ Affine.scale(METRES_PER_PIXEL, -METRES_PER_PIXEL)}
        profile = {"width": source.width, "height": source.height, "count": 3, "dtype": pixels.dtype} | grid
    with rasterio.open(folder / "tile.tif", "w", "GTiff", **profile) as tile:
        tile.write(pixels)
    return folder / "tile.tif"


def repeated(tile: Path, km2: float) -> Path:
    """A square GeoTIFF, tiled and compressed as orthophotos are, that repeats a raster."""
    with rasterio.open(tile) as source:
        pixels, side = source.read(), round(km2**0.5 * 1000 / source.res[0])
        profile = source.meta | {"width": side, "height": side, "tiled": True, "compress": "deflate", "zlevel": 1}
    with rasterio.open(path := tile.with_stem(f"{tile.stem}-{km2:g}"), "w", **profile) as raster:
        for _, window in raster.block_windows():
            rows, columns = (
                np.arange(*ends) % size for ends, size in zip(window.toranges(), pixels.shape[1:], strict=True)
            )
            raster.write(pixels[:, rows[:, None], columns], window=window)
    return path


def photos(folder: Path, count: int, name: str = PHOTO, size: tuple[int, int] = PHOTO_PX) -> list[Path]:
    """A real photo, enlarged to the size of a camera's. Each copy is shifted a little, so that none is a duplicate."""
    folder.mkdir()
    pixels = np.array(PIL.Image.open(data_file(name)).convert("RGB").resize(size, PIL.Image.Resampling.BICUBIC))
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        PIL.Image.fromarray(np.roll(pixels, 3 * number, 1)).save(path, quality=92)
    return paths
