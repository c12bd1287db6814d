"""How far the CityJSON model lies from the elevation data, for each real pair: python benchmarks/city_model.py [FOLDER]

Every point over a building's roof surfaces counts, with its distance at right angles to the surface above or below it.
Points on walls, chimneys and trees count too, and no shift between the imagery and the points is taken out. The files
are kept in FOLDER, if one is given.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
import rasterio
import shapely
from mansard import export_roofs, vectorize_roofs
from mansard.engine.frames import move_points
from timing.inputs import data_file

PAIRS = {
    "gard_ortho": ("gard.laz", None),
    "gard_ortho_2": ("gard.laz", None),
    "japan_ortho": ("japan.las", None),
    "satellite_ortho": ("satellite_dsm.tif", 0.5),
}
"""The elevation data, and the metres of a pixel where there is no CRS."""


def points_of(path: Path, pixel_size: float | None) -> np.ndarray:
    """(n, 3) in the model's coordinates."""
    if not pixel_size:
        return laspy.read(path).xyz
    with rasterio.open(path) as raster:
        heights, transform = raster.read(1), raster.transform
    known = np.isfinite(heights)
    plan = move_points(transform, np.argwhere(known)[:, ::-1] + 0.5)
    return np.c_[plan * pixel_size / abs(transform.a) * (1, -np.sign(transform.e)), heights[known]]


def distances(city: dict, points: np.ndarray) -> np.ndarray:
    vertices = np.multiply(city["vertices"], city["transform"]["scale"]) + city["transform"]["translate"]
    found = []
    for building in city["CityObjects"].values():
        (solid,) = building["geometry"]
        for rings, meaning in zip(*solid["boundaries"], *solid["semantics"]["values"], strict=True):
            if solid["semantics"]["surfaces"][meaning]["type"] == "RoofSurface":
                outer, *holes = (vertices[ring] for ring in rings)
                over = points[shapely.contains_xy(shapely.Polygon(outer, holes), *points[:, :2].T)]
                found.append(abs((over - outer.mean(0)) @ np.linalg.svd(outer - outer.mean(0))[2][2]))
    return np.concatenate(found)


def main(folder: Path) -> None:
    for name, (elevation, pixel_size) in PAIRS.items():
        raster, heights = data_file(f"heights/{name}.tif"), data_file(f"heights/{elevation}")
        roofs, model = folder / f"{name}.gpkg", folder / f"{name}.city.json"
        vectorize_roofs(raster, roofs, elevation=heights, pixel_size=pixel_size, overwrite=True)
        result = export_roofs(roofs, model, overwrite=True)
        metres = distances(json.loads(model.read_text("utf-8")), points_of(heights, pixel_size))
        print(
            f"{name}: {len(metres):,} points, median {np.median(metres):.2f} m, {np.mean(metres < 0.3):.0%} within "
            f"0.3 m, RMS {np.sqrt(np.mean(metres**2)):.2f} m. {result.outcome()}"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
