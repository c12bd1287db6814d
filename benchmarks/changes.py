"""How well changes and a common shift are found on real scenes.

Each trial removes a fifth of a scene's footprints, adds as many on bare
ground, and shifts all by 2 m. Only buildings over 60 m² count. F1 matches them at an IoU of 0.5. F1 "by ground" asks
only that half of one lies on the other side's, so a row of houses may be one building or several.
"""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from affine import Affine
from mansard import vectorize_roofs
from mansard.engine.arrays import Array
from mansard.engine.frames import move_shapes
from mansard.engine.io.raster.geodesy import Ruler
from mansard.engine.io.vector import geopackage
from mansard.engine.io.vector.reading import read_area, read_polygons
from mansard.engine.io.vector.table import Table
from mansard.engine.overlap import best_iou, covered_share
from mansard.engine.roofs.changes.api import compare_roofs
from mansard.engine.roofs.storage.reading import StoredRoofs

SCENES = Path(__file__).parent.parent / os.environ.get("MANSARD_DATA", "../shared/data") / "roof_scenes"
GROUPS = "bavaria/*", "banepa_middle", "banepa_west"
TRIALS, LEAST_M2 = 5, 60


class Scene:
    """Its shapes are in metres."""

    def __init__(self, raster: Path, folder: Path, scratch: Path) -> None:
        self.raster, self.roofs, self.scratch = raster, folder / f"{raster.stem}.gpkg", scratch
        if not self.roofs.exists():
            vectorize_roofs(raster, self.roofs)
        self.crs = StoredRoofs(self.roofs).crs
        coverage = read_area(f"{self.roofs}:coverage", self.crs)
        self.frame = Ruler(self.crs).ground_from_map(*coverage.centroid.coords[0])
        self.coverage = move_shapes(self.frame, coverage)
        self.true = self.read(f"{raster.with_suffix('.gpkg')}:footprints")[0]

    def read(self, vector: str | Path) -> tuple[Array, dict[str, Array]]:
        found = read_polygons(vector, self.crs)
        return move_shapes(self.frame, found.shapes), {name: each[found.rows] for name, each in found.columns.items()}

    def shifted(self, shapes: Array, metres: float, angle: float) -> Path:
        (path := self.scratch / "reference.gpkg").unlink(missing_ok=True)
        moved = move_shapes(~self.frame @ Affine.translation(metres * np.cos(angle), metres * np.sin(angle)), shapes)
        geopackage.append(path, {"footprints": ("Polygon", {})}, {"footprints": Table(moved)}, self.crs)
        return path

    def on_bare_ground(self, count: int, random: np.random.Generator) -> Array:
        """Copies of footprints, 1 m or more from any building. A crowded scene has room for fewer."""
        free, placed = self.coverage.difference(shapely.union_all(self.true).buffer(1)), []
        for shape in random.choice(self.true, count):
            offsets = random.uniform(*np.reshape(free.bounds, (2, 2)), (500, 2)) - shape.centroid.coords[0]
            shapely.prepare(free)
            copies = (move_shapes(Affine.translation(*offset), shape) for offset in offsets)
            if copy := next(filter(free.contains, copies), None):
                placed.append(copy)
                free = free.difference(copy.buffer(1))
        return np.array(placed, object)


def change_counts(scene: Scene, random: np.random.Generator) -> Counter[str]:
    count = round(len(scene.true) / 5)
    removed, kept = np.split(random.permutation(scene.true), [count])
    added = scene.on_bare_ground(count, random)
    reference, output = scene.shifted(np.append(kept, added), 2, random.uniform(0, 7)), scene.scratch / "changes.gpkg"
    compare_roofs(scene.roofs, reference, output, overwrite=True)
    shapes, columns = scene.read(output)
    counts = Counter[str](columns["change"][shapely.area(shapes) > LEAST_M2])
    for kind, true in ("new", removed), ("gone", added):
        found = shapes[columns["change"] == kind]
        large_found, large_true = (each[shapely.area(each) > LEAST_M2] for each in (found, true))
        counts[f"{kind} true"] += len(large_true)
        counts[f"{kind} matched"] += int((best_iou(large_true, large_found) > 0.5).sum())
        counts[f"{kind} precise"] += int((covered_share(large_found, true) > 0.5).sum())
        counts[f"{kind} recalled"] += int((covered_share(large_true, found) > 0.5).sum())
    return counts


def on_their_building(scene: Scene, metres: float) -> int:
    """How many roofs, from footprints that are so far off, have an IoU over a half with their labels."""
    output = scene.scratch / "roofs.gpkg"
    vectorize_roofs(scene.raster, output, footprints=scene.shifted(scene.true, metres, 0.6), overwrite=True)
    return int((best_iou(scene.true, scene.read(output)[0]) > 0.5).sum())


def main(options: Namespace, scratch: Path) -> None:
    for group in options.scenes:
        scenes = [Scene(raster, options.keep or scratch, scratch) for raster in sorted(SCENES.glob(f"{group}.tif"))]
        random = np.random.default_rng(0)
        counts = sum((change_counts(scene, random) for scene in scenes for _ in range(TRIALS)), Counter[str]())
        for kind in "new", "gone":
            found, true = counts[kind], counts[f"{kind} true"]
            precision, recall = counts[f"{kind} precise"] / found, counts[f"{kind} recalled"] / true
            print(
                f"{group}, {true} {kind}: F1 {2 * counts[f'{kind} matched'] / (found + true):.0%}; by ground", end=" "
            )
            print(f"{2 * precision * recall / (precision + recall):.0%} ({precision:.0%} precise, {recall:.0%} found)")
        print(f"{group}: {counts['changed'] / (counts['changed'] + counts['same']):.0%} of the rest called changed")
        if options.footprints:
            landed = [sum(on_their_building(scene, metres) for scene in scenes) for metres in (0, 5)]
            print(f"{group}: of {sum(len(scene.true) for scene in scenes)} footprints 0 and 5 m off, {landed} land")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", default=GROUPS)
    parser.add_argument("--keep", type=Path, help="a folder that keeps each scene's roofs between runs")
    parser.add_argument("--footprints", action="store_true", help="also run with footprints that are 0 and 5 m off")
    with TemporaryDirectory() as temporary:
        main(parser.parse_args(), Path(temporary))
