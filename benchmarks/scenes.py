"""Scores whole scenes from raster to layers, with default options: python benchmarks/scenes.py [MODEL]

The referee is tools/score.py beside the data folder.
"""

import runpy
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import numpy as np
import rasterio
import shapely
from affine import Affine
from mansard import vectorize_roofs
from mansard.engine.frames import as_complex
from timing.inputs import DATA, data_file

REFEREE = runpy.run_path(str(DATA.parent / "tools/score.py"))
MODEL = sys.argv[1] if len(sys.argv) > 1 else None
SCENES = {"banepa_middle": "main", "banepa_west": "main", "enschede": "fine", "sofia": "fine"}
JPEG_SOURCES = "rasters/musanze_4band.TIF", "rasters/atlanta_rgba.tif", "roof_scenes/banepa_west.tif"


def run(raster: Path, output: Path, **options) -> Path:
    output.parent.mkdir(exist_ok=True)
    vectorize_roofs(raster, output, model=MODEL, overwrite=True, **options)
    return output


def in_metres(path: Path, layer: str) -> geopandas.GeoDataFrame:
    frame = geopandas.read_file(path, layer=layer)
    return frame.to_crs(frame.estimate_utm_crs())


def averaged_down(raster: Path, copy: Path, factor: int) -> Path:
    with rasterio.open(raster) as source:
        height, width = source.height // factor, source.width // factor
        pixels = source.read(out_shape=(source.count, height, width), resampling=rasterio.enums.Resampling.average)
        transform = source.transform @ Affine.scale(source.width / width, source.height / height)
        with rasterio.open(copy, "w", **source.meta | {"width": width, "height": height, "transform": transform}) as to:
            to.write(pixels)
    return copy


def bavaria(folder: Path) -> None:
    labels = data_file("roof_scenes/bavaria")
    for factor in 1, 3:
        for raster in labels.glob("*.tif"):
            run(averaged_down(raster, folder / "copy.tif", factor), folder / "bavaria" / f"{raster.stem}.gpkg")
        print(f"bavaria at {factor / 10} m:", REFEREE["scenes"](labels, folder / "bavaria"), flush=True)


def is_square(outline: shapely.Polygon) -> bool:
    """Whether every corner is within 2° of a right angle, or of a straight line."""
    sides = np.diff(as_complex(shapely.get_coordinates(outline.exterior)))
    return bool((abs((np.angle(sides * np.roll(sides, 1).conj(), deg=True) + 45) % 90 - 45) < 2).all())


def towns(folder: Path) -> None:
    for name, detail in SCENES.items():
        labels = data_file(f"roof_scenes/{name}.gpkg")
        result = run(labels.with_suffix(".tif"), folder / f"{name}.gpkg", detail=detail)
        scores = REFEREE["polygons"](f"{labels}:footprints", f"{result}:buildings")
        scores["square"] = round(100 * in_metres(result, "buildings").geometry.map(is_square).mean())
        if detail == "fine":
            scores["faces_f1"] = REFEREE["polygons"](f"{labels}:faces", f"{result}:faces")["f1"]
        print(f"{name}:", scores, flush=True)


def bare_ground(folder: Path) -> None:
    """Each whole footprint of Bavaria's against a copy on its tile's open ground, where one fits."""
    rng, real, moved, faces = np.random.default_rng(0), [], [], []
    for raster in sorted(data_file("roof_scenes/bavaria").glob("*.tif")):
        found = run(raster, folder / "found.gpkg")
        labels = in_metres(raster.with_suffix(".gpkg"), "footprints")
        tile = in_metres(found, "coverage").union_all().buffer(-0.5)
        # The labels leave some sheds out.
        built = (labels.union_all() | in_metres(found, "buildings").union_all()).buffer(1)
        for footprint in labels.geometry[labels.within(tile)]:
            copies = [shapely.affinity.translate(footprint, *shift) for shift in rng.uniform(-40, 40, (300, 2))]
            if free := [copy for copy in copies if tile.contains(copy) and not built.intersects(copy)]:
                geopandas.GeoSeries([footprint, free[0]], crs=labels.crs).to_file(folder / "pair.gpkg")
                pair = in_metres(run(raster, folder / "pair-roofs.gpkg", footprints=folder / "pair.gpkg"), "buildings")
                pair = pair.iloc[np.argsort(pair.distance(footprint.centroid))]
                real.append(pair.confidence.iloc[0])
                moved.append(pair.confidence.iloc[1])
                faces.append(pair.faces.iloc[1])
    print(f"of {len(real)} footprints moved onto bare ground, {np.greater(faces, 1).sum()} get faces")
    print(f"    the real one is the more confident in {np.greater.outer(real, moved).mean():.1%} of pairs", flush=True)


def jpeg(folder: Path) -> None:
    for name in JPEG_SOURCES:
        with rasterio.open(data_file(name)) as source:
            profile, pixels = source.meta | {"count": 3}, source.read((1, 2, 3))
        results = []
        for stem, packing in ("plain", {}), ("jpeg", {"compress": "jpeg", "jpeg_quality": 75, "photometric": "ycbcr"}):
            with rasterio.open(copy := folder / f"{stem}.tif", "w", **profile, **packing, tiled=True) as file:
                file.write(pixels)
            results.append(f"{run(copy, copy.with_suffix('.gpkg'))}:buildings")
        print(f"{name} as JPEG at quality 75: building F1", REFEREE["polygons"](*results)["f1"], flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for part in bavaria, towns, bare_ground, jpeg:
            part(Path(scratch))
