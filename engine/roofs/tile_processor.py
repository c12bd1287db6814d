"""The two pieces of work that each block needs. They depend on no other block, so any thread or machine can do them."""

import hashlib
import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import rasterio.env
import shapely

from ..errors import InputError
from ..frames import move_shapes
from ..io.raster.files import CACHE_BYTES
from ..io.raster.mosaic import Mosaic, Rasters
from ..runtime.cluster import cluster
from ..runtime.executors import Executor, ProgressCallback, threads
from .detail import Detail
from .detection.footprints import COVERAGE_METRES, scan_coverage
from .detection.tiling import BLOCK_PX, Cell, Grid, Scan
from .models import RoofModels, load_roof_models
from .pipeline import Placed, reconstruct_block
from .types import Detection


class TileProcessor:
    """An area on the map, where the segmenter `finds` the buildings or else footprints say where they are."""

    def __init__(
        self, mosaic: Mosaic, models: RoofModels, on_map: shapely.Geometry, detail: Detail, finds: bool
    ) -> None:
        self.mosaic, self.models, self.on_map, self.detail, self.finds = mosaic, models, on_map, detail, finds
        mosaic.focus_on(on_map)
        self.area = move_shapes(mosaic.ground_from_map, on_map)
        shapely.prepare(self.area)
        if finds:
            self.grid = Grid(
                self.area, mosaic.extent, models.segmenter.metres_per_pixel, BLOCK_PX, mosaic.ground_from_earth
            )
        else:
            self.grid = Grid(self.area, mosaic.extent, COVERAGE_METRES, BLOCK_PX)
        self._predictor = models.predictor

    def scan(self, cell: Cell, on_progress: ProgressCallback) -> Scan:
        return (self.models.segmenter.scan if self.finds else scan_coverage)(self.mosaic, self.grid, cell)

    def reconstruct(self, detections: list[Detection], on_progress: ProgressCallback) -> Placed:
        return reconstruct_block(self.mosaic, detections, self._predictor, self.detail, on_progress)

    def fingerprint(self) -> str:
        """A digest of all that the results depend on."""
        facts = [self.models.digest, self.models.device, self.on_map.wkb, self.detail, self.finds]
        facts += [version for source in self.mosaic.sources for version in source.versions()]
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def executor(self, scheduler: str | None = None, device: str = "auto") -> AbstractContextManager[Executor]:
        """This machine's threads, or a Dask cluster's workers, each of which chooses its `device` for itself."""
        if not scheduler:
            return threads(self, self.models.device, len(self.grid.cells()))
        paths = tuple(os.path.abspath(path) if os.path.exists(path) else path for path in self.mosaic.rasters.paths)
        rasters, models = replace(self.mosaic.rasters, paths=paths), self.models
        job = self.on_map.wkb, self.detail, self.finds
        return cluster(RoofJobSpec(rasters, models.model, device, *job, models.digest, self.fingerprint()), scheduler)


@dataclass(frozen=True)
class RoofJobSpec:
    """What a cluster's worker needs to set up a tile processor."""

    rasters: Rasters
    model: Path | None
    device: str
    area: bytes
    detail: Detail
    finds: bool
    method: str
    fingerprint: str
    """Keeps a worker from using files that it opened before they changed."""

    def open(self, scratch: Path) -> TileProcessor:
        rasterio.env.set_gdal_config("GDAL_CACHEMAX", CACHE_BYTES)
        mosaic, models = Mosaic(self.rasters, scratch), load_roof_models(self.model, self.device)
        if models.digest != self.method:
            raise InputError(
                "A worker of the cluster has another version of Mansard or of the model. Install the same."
            )
        return TileProcessor(mosaic, models, shapely.from_wkb(self.area), self.detail, self.finds)
