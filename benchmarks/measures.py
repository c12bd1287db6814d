"""Scores pitches on made surface models, and times what measuring adds to a run.

    python benchmarks/measures.py

The surfaces have 0.3 m cells, 5 cm of noise, 1% of outliers, a chimney on each house and a tree over one corner.
The faces are those that the bundled models draw. A true face with no pitch counts as 90 degrees wrong.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from mansard.engine.io.elevation.source import open_elevation
from mansard.engine.io.raster.mosaic import open_mosaic
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.models import load_roof_models
from mansard.engine.roofs.pictures import all_roofs
from mansard.engine.roofs.storage.tables import RoofTables
from mansard.engine.synthetic.heights import render_surface
from mansard.engine.synthetic.scene import render_scene

SHIFTS = {"one cell": (0.3, 0.0), "1 m": (0.7, -0.7)}


def main() -> None:
    with TemporaryDirectory() as scratch:
        raster, surface = Path(scratch, "scene.tif"), Path(scratch, "dsm.tif")
        houses, models = render_scene(raster, (4, 4), seed=1), load_roof_models(None, "cpu")
        pitches = np.random.default_rng(1).uniform(15, 55, len(houses)).tolist()
        middles = shapely.centroid(np.concatenate([house.faces for house in houses]))
        true = np.concatenate([pitch * np.hypot(*each.slopes.T) for each, pitch in zip(houses, pitches, strict=True)])
        with open_mosaic([raster]) as mosaic:
            for _warm in range(2):
                start = time.process_time()
                roofs = all_roofs(mosaic, models.segmenter, models.predictor, Detail.MAIN)
            run, start = time.process_time() - start, time.process_time()
            RoofTables(mosaic, {})(roofs, None)
            print(
                f"{len(roofs)} roofs take {run:.2f} s of CPU; measuring adds {(time.process_time() - start) / run:.1%}"
            )
            for name, shift in SHIFTS.items():
                render_surface(surface, houses, pitches, shift=shift)
                start = time.process_time()
                with open_elevation([surface], mosaic.crs, mosaic.map_extent) as elevation:
                    faces = RoofTables(mosaic, {}, elevation)(roofs, None)["faces"]
                added, errors = (time.process_time() - start) / run, np.full(len(true), 90.0)
                own, found = shapely.STRtree(faces.geometry).query(middles, "within")
                errors[own] = np.nan_to_num(abs(faces.columns["pitch"][found] - true[own]), nan=90)
                median, ninth = np.quantile(errors, [0.5, 0.9])
                print(
                    f"shifted {name}: median {median:.2f}°, nine in ten {ninth:.2f}° of {len(true)}; adds {added:.0%}"
                )


if __name__ == "__main__":
    main()
