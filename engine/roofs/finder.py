"""Finds the buildings of a scene, block by block."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import shapely
import torch
from affine import Affine
from shapely import Polygon

from ..arrays import Array, Image, Size
from ..devices import Device
from ..frames import move_shapes, polygons_in, trace
from .blocks import BLOCK_PX, Block, Cell, Found, Grid
from .finder_network import FinderNetwork

HALO_PX = 48
BUILDING, SURE, BORDER = 0.35, 0.6, 0.8
"""A building spreads from a seed, where the network is sure and sees no border, over all that may be building."""
LEAST_CONFIDENCE, SMALLEST_M2 = 0.6, 4.0
SEED_PX, SPREAD_PX = 3, 12
RIM_PX = 0.5
"""Closes the gap that parts attached buildings."""
BRINK_PX, BRINK_WEIGHT = 4, 0.6
"""Evidence counts for less at the brink of the imagery, where a strip of road looks like a cut-off roof."""


class Ground(Protocol):
    """Imagery in the ground frame."""

    extent: shapely.Geometry
    metres_per_pixel: float

    def read(self, ground_from_out: Affine, size: Size) -> tuple[Image, Array]: ...


class Core(NamedTuple):
    """A building, or as much of it as the blocks so far show, in the grid's pixels."""

    shape: Polygon
    confidence: float


def _parted(building: Array, border: Array) -> Array:
    """The mask of buildings, with a gap of one pixel between attached ones."""
    seeds = cv2.morphologyEx(
        ((building > SURE) & (border < BORDER)).astype(np.uint8), cv2.MORPH_OPEN, np.ones((SEED_PX, SEED_PX))
    )
    distance, nearest = cv2.distanceTransformWithLabels(1 - seeds, cv2.DIST_L2, 5)
    mask = (building > BUILDING) & (distance < SPREAD_PX)
    owner = nearest * mask
    mask[1:] &= (owner[1:] == owner[:-1]) | (owner[:-1] == 0)
    mask[:, 1:] &= (owner[:, 1:] == owner[:, :-1]) | (owner[:, :-1] == 0)
    return np.asarray(mask)


def _joined(cores: list[Core]) -> list[Core]:
    """Unites the pieces that meet along a block's side. Their corners are whole pixels, so this is exact."""
    shapes = np.array([core.shape for core in cores], object)
    inside, confidence = shapely.point_on_surface(shapes), np.array([core.confidence for core in cores])
    return [
        Core(whole, float(np.average(confidence, weights=shapely.area(shapes) * shapely.contains(whole, inside))))
        for whole in polygons_in(shapely.union_all(shapes))
    ]


class Finder:
    def __init__(self, network: FinderNetwork, device: Device) -> None:
        self.network, self.device = device.place(network), device
        self.metres_per_pixel = network.config.metres_per_pixel

    @torch.inference_mode()
    def chances(self, image: Image) -> Array:
        """(2, height, width) probabilities of building and of border."""
        with self.device.autocast():
            return np.asarray(self.network(self.device.tensor(image[None]))[0].sigmoid().cpu().numpy())

    def _cores(self, ground: Ground, grid: Grid, cell: Cell) -> tuple[list[Core], Array]:
        """A block's cores, and where it has data."""
        corner, (width, height) = grid.corner(cell), (grid.size + 2 * HALO_PX).tolist()
        image, valid = ground.read(grid.ground_from_pixels @ Affine.translation(*corner - HALO_PX), (width, height))
        inner = np.s_[..., HALO_PX:-HALO_PX, HALO_PX:-HALO_PX]
        clear = cv2.erode(valid.astype(np.uint8), np.ones((2 * BRINK_PX + 1,) * 2))[inner]
        valid = valid[inner]
        if not valid.any():
            return [], valid
        chances = self.chances(image)
        building, mask = chances[0][inner] * np.where(clear, 1, BRINK_WEIGHT), _parted(*chances)[inner] & valid
        shapes = trace(mask)
        labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)[1]
        means = np.bincount(labels.ravel(), building.ravel()) / np.bincount(labels.ravel()).clip(1)
        x, y = shapely.get_coordinates(shapely.point_on_surface(shapes)).astype(int).T
        return list(map(Core, move_shapes(Affine.translation(*corner), shapes), means[labels[y, x]].tolist())), valid

    def _found(self, core: Core, grid: Grid) -> Found | None:
        least = SMALLEST_M2 / self.metres_per_pixel**2
        courtyards = [ring for ring in core.shape.interiors if Polygon(ring).area > 5 * least]
        hint = (
            Polygon(core.shape.exterior, courtyards).simplify(0.75).buffer(RIM_PX, join_style="mitre", mitre_limit=1.5)
        )
        if hint.area < least or core.confidence < LEAST_CONFIDENCE:
            return None
        return Found(move_shapes(grid.ground_from_pixels, max(polygons_in(hint), key=shapely.area)), core.confidence)

    def blocks(self, ground: Ground, area: shapely.Geometry, side: int = BLOCK_PX) -> Iterator[Block]:
        """Every building that reaches into `area`, whole and once.

        A building that a block's side cuts waits until the blocks beyond are done, even those outside the area.
        """
        grid = Grid(area, ground.extent, self.metres_per_pixel, side)
        todo, done = dict.fromkeys(grid.cells()), set[Cell]()
        waiting: list[Core] = []
        while todo:
            cell = next(iter(todo))
            del todo[cell]
            done.add(cell)
            cores, valid = self._cores(ground, grid, cell)
            sides = grid.box(cell).exterior
            whole = [core for core in cores if not sides.intersects(core.shape)]
            cut, waiting = _joined(waiting + [core for core in cores if sides.intersects(core.shape)]), []
            for core in cut:
                beyond = [other for other in grid.cells_touching(core.shape) if other not in done]
                (waiting if beyond else whole).append(core)
                if grid.area.intersects(core.shape):
                    todo |= dict.fromkeys(beyond)
            found = [self._found(core, grid) for core in whole if grid.area.intersects(core.shape)]
            tops = [core.shape.bounds[1] for core in waiting] + [grid.corner(min(todo, default=cell))[1]]
            share = len(done) / (len(done) + len(todo))
            yield Block(list(filter(None, found)), grid.coverage(cell, valid), share, min(tops) * self.metres_per_pixel)
