"""Peak memory and time of `mansard roofs` at 0.1 m, on idle Linux or macOS: python benchmarks/scale.py [KM2...]

The input is a VRT of links to one rendered tile. Each link is a file of its own to GDAL, and is decoded anew.
"""

import os
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pyogrio
import rasterio
import rasterio.shutil
from mansard.engine.rendered.scene import render_scene

METRES_PER_PIXEL, TILE_BLOCKS = 0.1, 3
LAUNCH = Path(__file__).parent.parent / "cli" / "launch.py"
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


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


def measure(raster: Path) -> tuple[float, str]:
    """The seconds that the command takes from a cold start, and its other figures in words."""
    output, began = raster.with_suffix(".gpkg"), time.perf_counter()
    command = [sys.executable, "-I", LAUNCH, "roofs", raster, "-o", output]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    seconds = time.perf_counter() - began
    if status:
        sys.exit("The run failed.")
    buildings = pyogrio.read_info(output, layer="buildings")["features"]
    return seconds, (
        f"{buildings:,} buildings, {seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{usage.ru_maxrss * MAXRSS_BYTES / 1e9:.2f} GB at most"
    )


def main(areas: list[float]) -> None:
    with TemporaryDirectory() as folder:
        render_scene(plain := Path(folder, "plain.tif"), (TILE_BLOCKS, TILE_BLOCKS), METRES_PER_PIXEL, seed=7)
        rasterio.shutil.copy(plain, tile := Path(folder, "tile.tif"), tiled=True, compress="jpeg", photometric="ycbcr")
        start, figures = measure(repeated(tile, 0.001))
        print(f"one plot: {figures}", flush=True)
        for km2 in areas:
            seconds, figures = measure(repeated(tile, km2))
            print(f"{km2:g} km²: {figures}; {(seconds - start) / km2:.1f} s a km² after the start", flush=True)


if __name__ == "__main__":
    main([float(text) for text in sys.argv[1:]] or [1, 10])
