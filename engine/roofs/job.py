"""From rasters to roof layers: the job that the command line, the Python API and the plugin all run."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import shapely

from ..errors import InputError
from ..frames import move_shapes
from ..imagery.mosaic import Mosaic, open_mosaic
from ..layers import geopackage
from ..layers.roof_tables import RoofTables
from ..layers.schema import ROOF_LAYERS, Table
from ..layers.vectors import Area, Vector, check_vector_path, read_area, read_polygons, vector_file
from ..outputs import drafting
from .detail import Detail
from .footprints import footprint_blocks
from .progress import Progress
from .scene import read_scene
from .tools import Tools, load_tools


class RoofJob:
    def __init__(
        self, mosaic: Mosaic, tools: Tools, area: Area | None, footprints: Vector | None, detail: Detail
    ) -> None:
        self.mosaic, self.tools, self.detail = mosaic, tools, detail
        on_map = mosaic.map_extent if area is None else read_area(area, mosaic.crs).intersection(mosaic.map_extent)
        if not on_map.area:
            span = ",".join(f"{side:.8g}" for side in mosaic.map_extent.bounds)
            raise InputError(f"The area is outside the imagery, which spans {span} in {mosaic.crs.name}.")
        mosaic.focus_on(on_map)
        self.area = move_shapes(mosaic.ground_from_map, on_map)
        shapely.prepare(self.area)
        self.footprints = read_polygons(footprints, mosaic.crs, on_map) if footprints else None
        if self.footprints and not len(self.footprints.shapes):
            raise InputError(f"No footprint of {footprints} is a polygon in the area. Is its CRS right?")
        self.tables = RoofTables(mosaic, self.footprints.columns if self.footprints else {})
        km2 = self.area.area / 1e6
        seconds = tools.seconds_for(km2, len(self.footprints.shapes) if self.footprints else None)
        self.progress = Progress(
            km2,
            mosaic.metres_per_pixel,
            mosaic.sources[0].bands.indexes,
            tools.device.name,
            seconds,
            tools.device.remark,
        )

    def run(self, batch: int = 2000) -> Iterator[dict[str, Table] | None]:
        """Yields each block's buildings, `batch` at a time, then its coverage; and None when only `progress` moves."""
        if self.footprints:
            shapes = move_shapes(self.mosaic.ground_from_map, self.footprints.shapes)
            blocks = footprint_blocks(self.mosaic, self.area, shapes, self.footprints.rows)
        else:
            blocks = self.tools.finder.blocks(self.mosaic, self.area)
        progress, served = self.progress, set()
        for step in read_scene(self.mosaic, blocks, self.tools.reader, self.detail, self.area):
            progress.share_done = step.share_done
            progress.read_km2 += step.coverage.area / 1e6
            progress.buildings += len(step.roofs)
            progress.fallbacks += sum(roof.source == "fallback" for roof in step.roofs)
            progress.covered_by_others += step.covered_by_others
            served |= {roof.footprint for roof in step.roofs}
            for start in range(0, len(step.roofs), batch):
                yield self.tables(step.roofs[start : start + batch], None)
            yield self.tables([], step.coverage) if step.coverage else None
        if self.footprints:
            progress.footprints_skipped = max(self.footprints.features - len(served) - progress.covered_by_others, 0)


def create_layers(path: Path, tables: RoofTables) -> None:
    """Writes a GeoPackage whose layers are still empty."""
    geopackage.append(path, ROOF_LAYERS, tables([], None), tables.mosaic.crs)


def vectorize_roofs(
    rasters: str | PathLike[str] | Sequence[str | PathLike[str]],
    output: str | PathLike[str],
    *,
    footprints: Vector | None = None,
    area: Area | None = None,
    detail: Detail | str = Detail.MAIN,
    bands: Sequence[int] | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    overwrite: bool = False,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Progress:
    """Writes the roofs that the rasters show to a GeoPackage, in the rasters' CRS.

    Args:
        rasters: one georeferenced raster, or adjoining ones in the same CRS.
        output: a `.gpkg` file. It appears only when the job is complete.
        footprints: polygons, as `PATH` or `PATH:LAYER`, that say which buildings exist. Their attributes carry over.
        area: polygons as for `footprints`, or (west, south, east, north) or a shapely shape in the rasters' CRS.
            Buildings whose middle is inside come out whole.
        detail: `outline`, `main` or `fine`.
        bands: the red, green and blue bands, or one grey band, counted from 1.
        model: a model folder, in place of the bundled models.
        device: `auto`, `cpu`, `cuda` or `mps`.
        overwrite: replace `output` if it exists.
        report: called before the work and then often. An exception that it raises cancels the job.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    paths = [rasters] if isinstance(rasters, str | PathLike) else list(rasters)
    if Path(output).suffix.lower() != ".gpkg":
        raise InputError(f"Roofs are written as a GeoPackage, so the output must end in .gpkg, unlike {output}.")
    check_vector_path(output)
    vectors = [vector_file(vector) for vector in (footprints, area) if isinstance(vector, str | PathLike)]
    with drafting(Path(output), overwrite, [*paths, *vectors]) as draft, open_mosaic(paths, bands) as mosaic:
        job = RoofJob(mosaic, load_tools(model, device), area, footprints, Detail(detail))
        report(job.progress)
        create_layers(draft, job.tables)
        for tables in job.run():
            if tables:
                geopackage.append(draft, ROOF_LAYERS, tables, mosaic.crs)
            report(job.progress)
    return job.progress
