"""Scores a segmenter and a roof predictor on the places that are held out, through the steps that users run."""

import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ...engine.arrays import Array
from ...engine.frames import move_shapes, polygons_in
from ...engine.io.raster.mosaic import Mosaic
from ...engine.roofs.detail import Detail
from ...engine.roofs.detection.segmenter import BuildingSegmenter
from ...engine.roofs.pipeline import reconstruct_scene
from ...engine.roofs.reconstruction.predictor import RoofPredictor
from ...engine.roofs.types import Roof
from ...engine.runtime.devices import Device
from ..labels.roofs import Label, RoofLabels
from .building_metrics import match, overlap
from .evaluation import f1, percent
from .types import VIEWS, Networks, Result, View

REACH_M, VIEW_M, VIEW_PX = 0.5, 45.0, 400


def _shapes(shapes: object) -> Array:
    return np.array(shapes, object)


def _faces(roof: Label | Roof) -> list[Polygon]:
    return [roof.outline] if roof.faces is None else list(roof.faces)


def _share_within(shapes: Array, area: shapely.Geometry) -> Array:
    return np.asarray(shapely.area(shapely.intersection(shapes, area)) / shapely.area(shapes))


class SceneValidation:
    """A predicted roof counts if it lies on a held-out label, or on ground known to be open there.

    Each label's row of counts has all that lies in its Voronoi cell.
    """

    def __init__(
        self, mosaic: Mosaic, labels: RoofLabels, places: list[tuple[Array, Polygon]], detail: Detail, device: Device
    ) -> None:
        self.mosaic, self.detail, self.device = mosaic, detail, device
        self.roofs = [labels.roofs[index] for members, _ in places for index in members]
        self.detailed = [roof for roof in self.roofs if roof.faces is not None and detail is not Detail.OUTLINE]
        outlines, numbers = labels.outlines, np.concatenate([members for members, _ in places])
        self.true = shapely.intersection(outlines[numbers], mosaic.extent)
        seeds = shapely.multipoints(shapely.point_on_surface(self.true))
        self.cells = shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=mosaic.extent.buffer(VIEW_M)))
        boxes = shapely.union_all([box for _, box in places])
        others = _shapes([*np.delete(outlines, numbers), *labels.doubtful])
        self.others = shapely.union_all(others[shapely.dwithin(boxes, others, VIEW_M)])
        is_open = shapely.union_all([labels.complete, *labels.rejected]).intersection(boxes).difference(self.others)
        self.judged = shapely.union_all([is_open, *self.true])
        # Accepted roofs have the base's own outlines, which nothing can match better.
        self.were_accepted = labels.accepted > 0.25 * len(labels.roofs)
        self.sees_false_roofs = not labels.complete.intersection(boxes).is_empty

    def _found(self, networks: Networks) -> list[Roof]:
        """All that reach into the judged ground."""
        segmenter, predictor = (
            BuildingSegmenter(networks["finder"], self.device),
            RoofPredictor(networks["reader"], self.device),
        )
        roofs, area = [], self.judged.buffer(REACH_M, quad_segs=2).intersection(self.mosaic.extent)
        for window in polygons_in(shapely.union_all(shapely.envelope(polygons_in(area)).tolist()).buffer(VIEW_M / 3)):
            part = area.intersection(window)
            steps = reconstruct_scene(
                self.mosaic, segmenter.blocks(self.mosaic, part), predictor, self.detail, self.mosaic.extent
            )
            roofs += [roof for step in steps for roof in step.roofs]
        return roofs

    def _drawn(self, roof: Label | Roof) -> list[Polygon]:
        return _faces(roof) if self.detailed else [roof.outline]

    def _frames(self) -> list[tuple[Array, float]]:
        """The centres and sides of a few squares that hardly overlap, chosen with no regard to the result."""
        frames: list[tuple[Array, float]] = []
        for some in np.array_split(self.true, min(VIEWS, len(self.true))):
            middles = shapely.get_coordinates(shapely.centroid(some))
            centre = middles[np.hypot(*(middles - np.median(middles, axis=0)).T).argmin()]
            span = max(VIEW_M, 2.5 * float(np.median(shapely.area(some))) ** 0.5)
            if all(np.abs(centre - other).max() > 0.7 * span for other, _ in frames):
                frames.append((centre, span))
        return frames

    def _view(self, centre: Array, span: float, found: list[Roof]) -> View:
        ground_from_view = Affine.translation(*centre - span / 2) @ Affine.scale(span / VIEW_PX)
        true, drawn = (
            move_shapes(~ground_from_view, _shapes([part for roof in roofs for part in self._drawn(roof)]))
            for roofs in (self.roofs, found)
        )
        return View(self.mosaic.read(ground_from_view, (VIEW_PX, VIEW_PX))[0], true, drawn)

    def _per_roof(self, shapes: Array) -> Array:
        cells = shapely.STRtree(self.cells).nearest(shapely.point_on_surface(shapes))
        return np.bincount(cells, minlength=len(self.cells))

    def _figures(self, counts: Array) -> dict[str, float]:
        buildings, areas, faces = np.split(counts.sum(0), [3, 5])
        figures = {"f1": f1(*buildings)}
        if not self.were_accepted:
            figures["area_iou"] = percent(*areas)
        if self.detailed:
            figures["face_f1"] = f1(*faces)
        return figures

    def __call__(self, networks: Networks) -> Result:
        found = self._found(networks)
        outlines = _shapes([roof.outline for roof in found])
        judged = _share_within(outlines, self.judged)
        counted = outlines[(judged > 0.25) & (judged > _share_within(outlines, self.others))]
        # A block that was taken for one building may lie mostly elsewhere, and still covers these labels.
        built = shapely.union_all(
            [*shapely.intersection(outlines, self.judged), *shapely.difference(counted, self.others)]
        )
        faces = _shapes([face for roof in found for face in roof.faces])
        there = _share_within(faces, shapely.union_all([roof.outline for roof in self.detailed])) > 0.25
        true_faces = _shapes([face for roof in self.detailed for face in _faces(roof)])
        counts = [
            *map(self._per_roof, match(self.true, counted)),
            *(shapely.area(shapely.intersection(self.cells, part)) for part in overlap(self.true, polygons_in(built))),
            *map(self._per_roof, match(true_faces, faces[there])),
        ]
        return Result(np.column_stack(counts), self._figures, [self._view(*frame, found) for frame in self._frames()])
