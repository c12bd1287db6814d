"""From rasters to roof layers: the job that the command line, the Python API and the plugin all run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import shapely
import torch

from ..errors import InputError
from ..frames import move_shapes, polygons_in
from ..imagery.mosaic import Mosaic, open_mosaic
from ..journal import Journal
from ..layers import geopackage
from ..layers.roof_tables import RoofTables
from ..layers.schema import ROOF_LAYERS
from ..layers.vectors import Area, Vector, check_vector_path, read_area, read_polygons, vector_file
from ..outputs import File, check_not_input, drafting, kept_for
from .blocks import Cell, Core, Found, Scan
from .cluster import cluster
from .crew import Crew, Foreman, threads
from .detail import Detail
from .footprints import footprint_blocks
from .graph import Graph
from .progress import Progress
from .roof import Roof
from .scene import Placed, Step, fit_together, within
from .site import Site
from .tools import Tools, load_tools

ROOFS_PER_WRITE = 2000
"""Opening the GeoPackage takes as long as writing some hundred buildings."""


class RoofJob:
    """`kept` is the folder of its journal."""

    def __init__(
        self, mosaic: Mosaic, tools: Tools, area: Area | None, footprints: Vector | None, detail: Detail, kept: Path
    ) -> None:
        extent = mosaic.map_extent
        on_map = extent if area is None else read_area(area, mosaic.crs, extent).intersection(extent)
        if not (on_map := shapely.union_all(polygons_in(on_map))).area:
            span = ",".join(f"{side:.8g}" for side in extent.bounds)
            raise InputError(f"The area is outside the imagery, which spans {span} in {mosaic.crs.name}.")
        self.footprints = read_polygons(footprints, mosaic.crs, on_map) if footprints else None
        if self.footprints and not len(self.footprints.shapes):
            raise InputError(f"No footprint of {footprints} is a polygon in the area. Is its CRS right?")
        mosaic.check(on_map)
        self.site = Site(mosaic, tools, on_map, detail, finds=not self.footprints)
        self.tables = RoofTables(mosaic, self.footprints.columns if self.footprints else {})
        self._journal = Journal(kept, self.site.fingerprint(), (Core, Found, Graph, Placed, Roof, Scan))
        km2 = self.site.area.area / 1e6
        self.progress = Progress(
            km2,
            mosaic.metres_per_pixel,
            mosaic.sources[0].bands.indexes,
            tools.device.name,
            tools.seconds_for(km2, len(self.footprints.shapes) if self.footprints else None),
            tools.device.remark,
            resumed=self._journal.is_begun,
        )

    def _steps(self, crew: Crew, tick: Callable[[float], None]) -> Iterator[Step]:
        """The crew scans and reads the blocks. This thread stitches them in between, and then fits them together."""
        foreman, site = Foreman(crew, self._journal, tick), self.site

        def scanner(cells: Iterable[Cell]) -> Iterator[tuple[Cell, Scan]]:
            return foreman.map(Site.scan, ((cell, cell) for cell in cells), crew.size)

        if self.footprints:
            shapes = move_shapes(site.mosaic.ground_from_map, self.footprints.shapes)
            blocks = footprint_blocks(site.grid, scanner, shapes, self.footprints.rows)
        else:
            blocks = site.tools.finder.stitch(site.grid, scanner)
        tasks = ((block, block.found) for block in within(site.area, blocks))
        return fit_together(site.mosaic.extent, foreman.map(Site.read, tasks, 3 * crew.size))

    def run(self, crew: Crew, report: Callable[[Progress], None]) -> Iterator[Step]:
        """Each block's result. `progress` is reported before the work, after each block, and while waiting."""
        progress, served, done, count = self.progress, set(), 0.0, max(len(self.site.grid.cells()), 1)

        def tick(blocks_under_way: float) -> None:
            progress.share_done = min(max(progress.share_done, done + blocks_under_way / count), 1)
            report(progress)

        report(progress)
        for step in self._steps(crew, tick):
            progress.read_km2 += step.coverage.area / 1e6
            progress.buildings += len(step.roofs)
            progress.fallbacks += sum(roof.source == "fallback" for roof in step.roofs)
            progress.covered_by_others += step.covered_by_others
            served |= {roof.footprint for roof in step.roofs}
            yield step
            done = step.share_done
            tick(0)
        if self.footprints:
            progress.footprints_skipped = max(self.footprints.features - len(served) - progress.covered_by_others, 0)


def _batches(steps: Iterator[Step]) -> Iterator[tuple[list[Roof], shapely.Geometry]]:
    """Roofs and coverage, many blocks at a time. There is always a last batch, if only an empty one."""
    roofs: list[Roof] = []
    coverage: list[shapely.Geometry] = []
    for step in steps:
        roofs += step.roofs
        coverage += list(polygons_in(step.coverage))
        if len(roofs) + len(coverage) >= ROOFS_PER_WRITE:
            yield roofs, shapely.GeometryCollection(coverage)
            roofs, coverage = [], []
    yield roofs, shapely.GeometryCollection(coverage)


def create_layers(path: Path, tables: RoofTables) -> None:
    """Writes a GeoPackage whose layers are still empty."""
    geopackage.append(path, ROOF_LAYERS, tables([], None), tables.mosaic.crs)


def vectorize_roofs(
    rasters: File | Sequence[File],
    output: File,
    *,
    footprints: Vector | None = None,
    area: Area | None = None,
    detail: Detail | str = Detail.MAIN,
    bands: Sequence[int] | None = None,
    crs: str | None = None,
    pixel_size: float | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    overwrite: bool = False,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Progress:
    """Writes the roofs that the rasters show to a GeoPackage, in the first raster's CRS.

    If the job is cancelled or killed, the same call goes on from where it was, and gives the same result.

    Args:
        rasters: one georeferenced raster, or adjoining ones.
        output: a `.gpkg` file. It appears only when the job is complete.
        footprints: polygons, as `PATH` or `PATH:LAYER`, that say which buildings exist. Their attributes carry over.
        area: polygons as for `footprints`, or (west, south, east, north) or a shapely shape in the output's CRS.
            Buildings whose middle is inside come out whole.
        detail: `outline`, `main` or `fine`.
        bands: the red, green and blue bands, or one grey band, counted from 1.
        crs: the rasters' CRS, such as `EPSG:32631`, if they have none or a wrong one.
        pixel_size: the metres of a pixel, for a picture with no CRS. The layers are then in the picture's units.
        model: a model folder, in place of the bundled models.
        device: `auto`, `cpu`, `cuda` or `mps`.
        scheduler: the address of a Dask scheduler, whose workers then do the blocks.
        overwrite: replace `output` if it exists.
        report: called before the work and then often. An exception that it raises cancels the job.

    Returns:
        The job's figures, such as `buildings`. Its `outcome()` says them in words.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    paths = [rasters] if isinstance(rasters, str | PathLike) else list(rasters)
    if Path(output).suffix.lower() != ".gpkg":
        raise InputError(f"Roofs are written as a GeoPackage, so the output must end in .gpkg, unlike {output}.")
    check_vector_path(output)
    vectors = [vector_file(vector) for vector in (footprints, area) if isinstance(vector, str | PathLike)]
    with (
        drafting(Path(output), overwrite, [*paths, *vectors]) as draft,
        open_mosaic(paths, bands, crs, pixel_size, draft.parent) as mosaic,
    ):
        check_not_input(Path(output), mosaic.parts())
        job = RoofJob(mosaic, load_tools(model, device), area, footprints, Detail(detail), kept_for(Path(output)))
        with cluster(job.site, scheduler, device) if scheduler else threads(job.site) as crew:
            if scheduler:
                job.progress.workers = crew.size
                job.progress.estimated_seconds *= torch.get_num_threads() / crew.size
            for batch in _batches(job.run(crew, report)):
                geopackage.append(draft, ROOF_LAYERS, job.tables(*batch), mosaic.crs)
    return job.progress
