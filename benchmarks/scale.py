"""Peak memory and time of the command, on idle Linux or macOS: python benchmarks/scale.py roofs|windows [SIZE...]

Sizes are km² at 0.1 m, or numbers of 12-megapixel photos, which are links to one rendered photo. The raster is a VRT
of links to one rendered tile. Each link is a file of its own to GDAL, and is decoded anew.
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pyogrio
import rasterio
import rasterio.shutil
from mansard.engine.synthetic.facades import paint_photo, random_walls
from mansard.engine.synthetic.scene import render_scene
from timing.clocks import command

METRES_PER_PIXEL, TILE_BLOCKS = 0.1, 3


def repeated(tile: Path, km2: float) -> Path:
    with rasterio.open(tile) as file:
        step, crs, transform = file.width, file.crs, ",".join(map(str, file.transform.to_gdal()))
    side, bands = round(km2**0.5 * 1000 / METRES_PER_PIXEL), ["", "", ""]
    for x, y in product(range(0, side, step), repeat=2):
        if not (link := tile.with_name(f"{x}_{y}.tif")).exists():
            link.hardlink_to(tile)
        for band in range(3):
            bands[band] += (
                f'<SimpleSource><SourceFilename relativeToVRT="1">{link.name}</SourceFilename>'
                f'<SourceBand>{band + 1}</SourceBand><SrcRect xOff="0" yOff="0" xSize="{step}" ySize="{step}"/>'
                f'<DstRect xOff="{x}" yOff="{y}" xSize="{step}" ySize="{step}"/></SimpleSource>'
            )
    (path := tile.with_name(f"{km2}.vrt")).write_text(
        f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">'
        + f"<SRS>{crs}</SRS><GeoTransform>{transform}</GeoTransform>"
        + "".join(f'<VRTRasterBand dataType="Byte">{sources}</VRTRasterBand>' for sources in bands)
        + "</VRTDataset>"
    )
    return path


def measure(job: str, layer: str, source: Path) -> tuple[float, str]:
    """The seconds that the command takes from a cold start, and its other figures in words."""
    usage = command(job, source, "-o", output := source.with_suffix(".gpkg"))
    return usage.seconds, f"{pyogrio.read_info(output, layer=layer)['features']:,} {layer}, {usage}"


def roofs(areas: list[float]) -> None:
    with TemporaryDirectory() as folder:
        render_scene(plain := Path(folder, "plain.tif"), (TILE_BLOCKS, TILE_BLOCKS), METRES_PER_PIXEL, seed=7)
        rasterio.shutil.copy(plain, tile := Path(folder, "tile.tif"), tiled=True, compress="jpeg", photometric="ycbcr")
        start, figures = measure("roofs", "buildings", repeated(tile, 0.001))
        print(f"one plot: {figures}", flush=True)
        for km2 in areas:
            seconds, figures = measure("roofs", "buildings", repeated(tile, km2))
            print(f"{km2:g} km²: {figures}; {(seconds - start) / km2:.1f} s a km² after the start", flush=True)


def windows(counts: list[float]) -> None:
    rng, half = np.random.default_rng(0), (2000, 1500)
    image = cv2.resize(paint_photo(random_walls(rng, 5, [7], half, 25), half, rng), None, fx=2, fy=2)
    with TemporaryDirectory() as folder:
        cv2.imwrite(photo := Path(folder, "photo.jpg"), image[..., ::-1])
        for count in map(int, counts):
            (photos := Path(folder, str(count))).mkdir()
            for number in range(count):
                (photos / f"{number}.jpg").hardlink_to(photo)
            print(f"{count} photos: {measure('windows', 'windows', photos)[1]}", flush=True)


if __name__ == "__main__":
    job, usual = {"roofs": (roofs, [1, 10]), "windows": (windows, [1, 100, 1000])}[sys.argv[1]]
    job([float(text) for text in sys.argv[2:]] or usual)
