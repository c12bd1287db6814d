"""Times elevation, export, compare, update and panoramas at one and ten times a usual size, on an idle CPU.

    python benchmarks/features.py           # through the command, from a cold start, with its peak memory
    python benchmarks/features.py --warm    # in this process, as the Python API and the panel's engine run them

The imagery is real, and repeated to size. Time that grows by more than ten times is a fault.
"""

import shutil
import sqlite3
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
from mansard.cli.main import app
from mansard.engine.roofs.export.api import ENDINGS
from timing import inputs
from timing.clocks import command, seconds
from timing.elevation import point_cloud, surface_model

PARTS = "elevation", "export", "compare", "update", "panoramas"
Jobs = Iterator[tuple[str, list[object]]]
"""Names, and the command's arguments. A job's inputs are made just before it runs."""


def _reference(roofs: Path) -> Path:
    """A cadastre that lacks a fifth of the buildings, and lies 2 m off."""
    outlines = geopandas.read_file(roofs, layer="buildings").geometry
    outlines[outlines.index % 5 > 0].translate(2, 0).to_file(path := roofs.with_stem("cadastre"))
    return path


def _reviewed(roofs: Path) -> Path:
    """A copy in which a third of the buildings are accepted."""
    with closing(sqlite3.connect(path := shutil.copy(roofs, roofs.with_stem("reviewed")))) as database:
        if "review" not in (column[1] for column in database.execute("PRAGMA table_info(buildings)")):
            database.execute("ALTER TABLE buildings ADD COLUMN review TEXT")
        # The spatial index's triggers name these, though they do not run here.
        for name in "IsEmpty", "MinX", "MaxX", "MinY", "MaxY":
            database.create_function(f"ST_{name}", 1, lambda _: None)
        database.executescript("UPDATE buildings SET review = 'accepted' WHERE building_id % 3 = 0")
    return Path(path)


def roof_jobs(parts: list[str], tile: Path, surface: Path, km2: float, folder: Path) -> Jobs:
    raster, roofs = inputs.repeated(tile, km2), folder / "roofs.gpkg"
    yield "roofs", ["roofs", raster, "-o", roofs]
    if "elevation" in parts:
        for name, source in ("a surface model", inputs.repeated), ("LAZ tiles", point_cloud):
            heights = ["--elevation", source(surface, km2)]
            yield f"roofs with {name}", ["roofs", raster, "-o", folder / f"{name}.gpkg", *heights]
    for ending in ENDINGS if "export" in parts else ():
        yield f"export to {ending}", ["export", roofs, "-o", folder / f"export{ending}", "--pitch", 30]
    if "compare" in parts:
        yield "compare", ["compare", roofs, _reference(roofs), "-o", folder / "changes.gpkg"]
    if "update" in parts:
        yield "update", ["roofs", raster, "-o", _reviewed(roofs), "--update"]


def panorama_jobs(count: int, folder: Path) -> Jobs:
    inputs.photos(folder / "panoramas", count, inputs.PANORAMA, inputs.PANORAMA_PX)
    yield "windows", ["windows", folder / "panoramas", "-o", folder / "survey.gpkg"]


def _warm(*arguments: object) -> str:
    return f"{seconds(lambda: app(list(map(str, arguments)), standalone_mode=False)):.1f} s"


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--warm", action="store_true")
    parser.add_argument("--km2", type=float, default=1, help="the usual area")
    parser.add_argument("--panoramas", type=int, default=5, help="the usual number")
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    options = parser.parse_args()
    run = _warm if options.warm else command
    with TemporaryDirectory() as scratch:
        tile = inputs.suburb_tile(Path(scratch))
        run("roofs", tile, "-o", tile.with_suffix(".gpkg"))
        surface = surface_model(tile, tile.with_suffix(".gpkg"))
        if options.warm and "panoramas" in options.parts:
            run(*next(panorama_jobs(1, Path(scratch)))[1])
        for times in options.times:
            (folder := Path(scratch, str(times))).mkdir()
            km2, count, jobs = options.km2 * times, options.panoramas * times, {}
            if set(options.parts) != {"panoramas"}:
                jobs[f"{km2:g} km²"] = roof_jobs(options.parts, tile, surface, km2, folder)
            if "panoramas" in options.parts:
                jobs[f"{count} panoramas"] = panorama_jobs(count, folder)
            for size, some in jobs.items():
                for name, arguments in some:
                    print(f"{size}, {name}: {run(*arguments)}", flush=True)


if __name__ == "__main__":
    main()
