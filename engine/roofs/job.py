"""From rasters to roofs: the job that the command line, the Python API and the plugin all run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import shapely
import torch

from ..errors import InputError
from ..frames import move_shapes, polygons_in
from ..io.elevation.source import Elevation, open_elevation
from ..io.raster.mosaic import Mosaic, open_mosaic
from ..io.vector.footprints import read_footprints
from ..io.vector.reading import read_area
from ..runtime.cache import ResultCache
from ..runtime.executors import CachedExecutor, Executor
from .detail import Detail
from .detection.footprints import footprint_blocks, shift_onto
from .detection.tiling import Cell, Core, Scan
from .graph import Graph
from .inputs import RoofInputs
from .models import load_roof_models
from .pipeline import Placed, Step, fit_together, within
from .progress import Progress
from .storage.tables import RoofTables
from .tile_processor import TileProcessor
from .types import Detection, Roof

Report = Callable[[Progress], None]


class RoofJob:
    """`kept` is the folder of its result cache."""

    def __init__(self, inputs: RoofInputs, mosaic: Mosaic, elevation: Elevation | None, kept: Path) -> None:
        self.inputs, self.mosaic, self.elevation = inputs, mosaic, elevation
        extent, area, footprints = mosaic.map_extent, inputs.area, inputs.footprints
        on_map = extent if area is None else read_area(area, mosaic.crs, extent).intersection(extent)
        if not (on_map := shapely.union_all(polygons_in(on_map))).area:
            span = ",".join(f"{side:.8g}" for side in extent.bounds)
            raise InputError(f"The area is outside the imagery, which spans {span} in {mosaic.crs.name}.")
        self.footprints = read_footprints(footprints, mosaic.crs, on_map, inputs.footprints_crs) if footprints else None
        if self.footprints and not len(self.footprints.shapes):
            raise InputError(f"No footprint of {footprints} is a polygon in the area. Is its CRS right?")
        mosaic.check(on_map)
        models = load_roof_models(inputs.model, inputs.device)
        self.processor = TileProcessor(mosaic, models, on_map, inputs.detail, finds=not self.footprints)
        attributes = self.footprints.columns if self.footprints else {}
        self.tables = RoofTables(mosaic, attributes, elevation, may_redraw=inputs.detail is not Detail.OUTLINE)
        self._cache = ResultCache(kept, self.processor.fingerprint(), (Core, Detection, Graph, Placed, Roof, Scan))
        km2 = self.processor.area.area / 1e6
        self.progress = Progress(
            km2,
            mosaic.metres_per_pixel,
            mosaic.sources[0].bands.indexes,
            models.device.name,
            models.seconds_for(km2, len(self.footprints.shapes) if self.footprints else None),
            models.device.remark,
            imagery_remarks=mosaic.remarks,
            footprints_repeated=self.footprints.repeats if self.footprints else 0,
            resumed=self._cache.is_begun,
        )

    def _steps(self, executor: Executor, tick: Callable[[float], None]) -> Iterator[Step]:
        """The executor segments and predicts each block. This thread stitches the blocks, then resolves overlaps."""
        cached, processor = CachedExecutor(executor, self._cache, tick), self.processor

        def scanner(cells: Iterable[Cell]) -> Iterator[tuple[Cell, Scan]]:
            return cached.map(TileProcessor.scan, ((cell, cell) for cell in cells), executor.size)

        if self.footprints:
            shapes = move_shapes(self.mosaic.ground_from_map, self.footprints.shapes)
            shift = shift_onto(self.mosaic, processor.models.segmenter, shapes)
            self.progress.shift_m = shift.c, -shift.f
            blocks = footprint_blocks(processor.grid, scanner, move_shapes(shift, shapes), self.footprints.rows)
        else:
            blocks = processor.models.segmenter.stitch(processor.grid, scanner)
        tasks = ((block, block.detections) for block in within(processor.area, blocks))
        return fit_together(self.mosaic.extent, cached.map(TileProcessor.reconstruct, tasks, 3 * executor.size))

    def _run(self, executor: Executor, report: Report) -> Iterator[Step]:
        progress, served, done, count = self.progress, set(), 0.0, max(len(self.processor.grid.cells()), 1)

        def tick(blocks_under_way: float) -> None:
            progress.share_done = min(max(progress.share_done, done + blocks_under_way / count), 1)
            report(progress)

        report(progress)
        for step in self._steps(executor, tick):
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

    @contextmanager
    def running(self, report: Report) -> Iterator[Iterator[Step]]:
        """Yields the blocks' results. `progress` is reported before the work, after each block, and while waiting."""
        with self.processor.executor(self.inputs.scheduler, self.inputs.device) as executor:
            if self.inputs.scheduler:
                self.progress.workers = executor.size
                self.progress.estimated_seconds *= torch.get_num_threads() / executor.size
            yield self._run(executor, report)


@contextmanager
def open_files(inputs: RoofInputs, scratch: Path | None = None) -> Iterator[tuple[Mosaic, Elevation | None]]:
    with (
        open_mosaic(inputs.rasters, inputs.bands, inputs.crs, inputs.pixel_size, scratch, inputs.stretch) as mosaic,
        open_elevation(inputs.elevation, mosaic.crs, mosaic.map_extent, scratch) as elevation,
    ):
        yield mosaic, elevation
