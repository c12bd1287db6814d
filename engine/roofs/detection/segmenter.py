"""Finds the buildings of a scene, block by block."""

from collections.abc import Iterator
from itertools import compress

import cv2
import numpy as np
import shapely
import torch
from affine import Affine
from shapely import Polygon

from ...arrays import Array, Image
from ...frames import move_shapes, polygons_in, trace
from ...modeling.inference import for_inference
from ...modeling.segmenter import SegmenterNetwork
from ...runtime.devices import Device
from ..types import Detection, ImageSource
from .instances import separate_instances
from .tiling import ALIGN_PX, BLOCK_PX, Block, Cell, Core, Grid, Scan, Scanner

HALO_PX = 48
HALL_PX = 30
"""The least width of a roof that is sought at half the scale."""
SMALLEST_M2 = 4.0
LEAST_CONFIDENCE = (40, 250), (0.76, 0.83)
"""At two areas in m². A shed's mask is mostly soft rim, while a large mask that is soft is mostly a yard."""
RIM_PX = 0.2
"""Narrows the gap between attached buildings. More would add to masks that are too large already."""
BRINK_PX, BRINK_WEIGHT = 4, 0.6
"""Evidence counts for less at the brink of the imagery, where a strip of road looks like a cut-off roof."""
FLAT_GREYS = 1.0
"""A block whose colours vary by less than this is a fill, and is not shown to the network."""


def _round_the_data(data: Array) -> tuple[slice, ...]:
    """The rows and columns of a block that hold its data and a halo, in whole strides of the network."""
    start, size = np.reshape(cv2.boundingRect(data), (2, 2))[:, ::-1]
    low, high = np.floor((start - HALO_PX) / ALIGN_PX).clip(0), np.ceil((start + size + HALO_PX) / ALIGN_PX)
    return tuple(slice(int(first) * ALIGN_PX, int(last) * ALIGN_PX) for first, last in zip(low, high, strict=True))


def _shapes(cores: list[Core]) -> Array:
    return np.array([core.shape for core in cores], object)


def _joined(cores: list[Core]) -> list[Core]:
    """Unites the pieces that meet along a block's side. Their corners are whole pixels, so this is exact."""
    shapes = _shapes(cores)
    inside, confidence = shapely.point_on_surface(shapes), np.array([core.confidence for core in cores])
    return [
        Core(whole, float(np.average(confidence, weights=shapely.area(shapes) * shapely.contains(whole, inside))))
        for whole in polygons_in(shapely.union_all(shapes))
    ]


class BuildingSegmenter:
    def __init__(self, network: SegmenterNetwork, device: Device) -> None:
        self.network, self.device = device.place(for_inference(network, device.precision)), device
        self.metres_per_pixel = network.config.metres_per_pixel

    @torch.inference_mode()
    def chances(self, image: Image) -> Array:
        """(2, height, width) probabilities of building and of border."""
        with self.device.autocast():
            return np.asarray(self.network(self.device.tensor(image[None]))[0].sigmoid().cpu().numpy())

    def _with_halls(self, image: Image) -> Array:
        """As `chances`. The middle of a hall looks like a field, so wide roofs are also sought at half the scale."""
        fine = self.chances(image)
        building, border = self.chances(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        halls = cv2.morphologyEx(building * (1 - border), cv2.MORPH_OPEN, np.ones((HALL_PX // 2, HALL_PX // 2)))
        return np.stack([np.maximum(fine[0], cv2.resize(halls, image.shape[1::-1])), fine[1]])

    def scan(self, source: ImageSource, grid: Grid, cell: Cell) -> Scan:
        corner, (width, height) = grid.corner(cell), (grid.size + 2 * HALO_PX).tolist()
        image, valid = source.read(grid.ground_from_pixels @ Affine.translation(*corner - HALO_PX), (width, height))
        inner = np.s_[..., HALO_PX:-HALO_PX, HALO_PX:-HALO_PX]
        coverage, data = grid.coverage(cell, valid[inner]), valid.astype(np.uint8)
        if not valid[inner].any() or cv2.meanStdDev(image, mask=data)[1].max() < FLAT_GREYS:
            return Scan([], coverage)
        chances, (rows, columns) = np.zeros((2, height, width), np.float32), _round_the_data(data)
        chances[:, rows, columns] = self._with_halls(image[rows, columns])
        clear = cv2.erode(data, np.ones((2 * BRINK_PX + 1,) * 2))[inner]
        building, mask = (
            chances[0][inner] * np.where(clear, 1, BRINK_WEIGHT),
            (separate_instances(*chances) & valid)[inner],
        )
        shapes = trace(mask)
        labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)[1]
        means = np.bincount(labels.ravel(), building.ravel()) / np.bincount(labels.ravel()).clip(1)
        x, y = shapely.get_coordinates(shapely.point_on_surface(shapes)).astype(int).T
        cores = map(Core, move_shapes(Affine.translation(*corner), shapes), means[labels[y, x]].tolist())
        return Scan(list(cores), coverage)

    def _detection(self, core: Core, grid: Grid) -> Detection | None:
        least = SMALLEST_M2 / self.metres_per_pixel**2
        courtyards = [ring for ring in core.shape.interiors if Polygon(ring).area > 5 * least]
        prompt = (
            Polygon(core.shape.exterior, courtyards).simplify(0.75).buffer(RIM_PX, join_style="mitre", mitre_limit=1.5)
        )
        area = prompt.area * self.metres_per_pixel**2
        if area < SMALLEST_M2 or core.confidence < np.interp(area, *LEAST_CONFIDENCE):
            return None
        return Detection(
            move_shapes(grid.ground_from_pixels, max(polygons_in(prompt), key=shapely.area)), core.confidence
        )

    def blocks(self, source: ImageSource, area: shapely.Geometry, side: int = BLOCK_PX) -> Iterator[Block]:
        grid = Grid(area, source.extent, self.metres_per_pixel, side, source.ground_from_earth)
        return self.stitch(grid, lambda cells: ((cell, self.scan(source, grid, cell)) for cell in cells))

    def stitch(self, grid: Grid, scanner: Scanner) -> Iterator[Block]:
        """Every building that reaches into the grid's area, whole and once.

        A building that a block's side cuts waits until the blocks beyond are done, even those outside the area.
        """
        todo, done = dict.fromkeys(grid.cells()), set[Cell]()
        waiting: list[Core] = []
        while todo:
            for cell, scan in scanner(list(todo)):
                del todo[cell]
                done.add(cell)
                sides, cores = grid.box(cell).exterior, waiting + scan.cores
                is_cut = shapely.intersects(sides, _shapes(cores))
                whole = list(compress(scan.cores, ~is_cut[len(waiting) :]))
                waiting = list(compress(waiting, ~is_cut))
                for core in _joined(list(compress(cores, is_cut))):
                    beyond = [other for other in grid.cells_touching(core.shape) if other not in done]
                    (waiting if beyond else whole).append(core)
                    if grid.area.intersects(core.shape):
                        todo |= dict.fromkeys(beyond)
                detections = [self._detection(core, grid) for core in whole if grid.area.intersects(core.shape)]
                rest = grid.below(grid.corner(next(iter(todo), cell))[1])
                ahead = np.append(move_shapes(grid.ground_from_pixels, shapely.envelope(_shapes(waiting))), rest)
                yield Block(list(filter(None, detections)), scan.coverage, len(done) / (len(done) + len(todo)), ahead)
