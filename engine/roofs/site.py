"""The two pieces of work that each block needs. They depend on no other block, so any thread or machine can do them."""

import hashlib

import shapely

from ..frames import move_shapes
from ..imagery.mosaic import Mosaic
from .blocks import BLOCK_PX, Cell, Found, Grid, Scan
from .detail import Detail
from .footprints import COVERAGE_METRES, scan_coverage
from .scene import Placed, Tell, read_block
from .tools import Tools


class Site:
    """An area on the map, where the finder `finds` the buildings or else footprints say where they are."""

    def __init__(self, mosaic: Mosaic, tools: Tools, on_map: shapely.Geometry, detail: Detail, finds: bool) -> None:
        self.mosaic, self.tools, self.on_map, self.detail, self.finds = mosaic, tools, on_map, detail, finds
        mosaic.focus_on(on_map)
        self.area = move_shapes(mosaic.ground_from_map, on_map)
        shapely.prepare(self.area)
        if finds:
            self.grid = Grid(
                self.area, mosaic.extent, tools.finder.metres_per_pixel, BLOCK_PX, mosaic.ground_from_earth
            )
        else:
            self.grid = Grid(self.area, mosaic.extent, COVERAGE_METRES, BLOCK_PX)
        self._reader = tools.reader

    def scan(self, cell: Cell, tell: Tell) -> Scan:
        return (self.tools.finder.scan if self.finds else scan_coverage)(self.mosaic, self.grid, cell)

    def read(self, found: list[Found], tell: Tell) -> Placed:
        return read_block(self.mosaic, found, self._reader, self.detail, tell)

    def fingerprint(self) -> str:
        """A digest of all that the results depend on."""
        facts = [self.tools.digest, self.tools.device, self.on_map.wkb, self.detail, self.finds]
        facts += [version for source in self.mosaic.sources for version in source.versions()]
        return hashlib.sha256(repr(facts).encode()).hexdigest()
