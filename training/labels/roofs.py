"""Roof labels from reviewed results, faces, edges or footprints. Shapes are in ground metres."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ...engine.arrays import Array
from ...engine.errors import InputError
from ...engine.formatting import counted, remarks
from ...engine.frames import move_shapes, polygons_in
from ...engine.io.raster.mosaic import Mosaic
from ...engine.io.vector.reading import Area, Vector, read_area
from . import repair
from .features import Features, Layers
from .polygon_kind import polygon_kind
from .skipped import Skipped

SMALLEST_M2, LONGEST_M, MOST_FACES = 2.0, 300.0, 150
RESULT_FIELDS = {"confidence", "source", "faces"}
OWNER_FIELDS = "building_id", "building_i", "roof_id", "building"


@dataclass(frozen=True)
class Label:
    outline: Polygon
    faces: Array | None = None
    """None for a footprint, which says nothing of the inside."""


@dataclass
class RoofLabels:
    kind: str
    """What the layer was taken for."""
    roofs: list[Label] = field(default_factory=list)
    rejected: list[Polygon] = field(default_factory=list)
    unreviewed: list[Polygon] = field(default_factory=list)
    complete: shapely.Geometry = field(default_factory=Polygon)
    """Where every building is labelled."""
    accepted: int = 0
    """How many of the roofs are as a model drew them."""
    skipped: Skipped = field(default_factory=Skipped)

    @property
    def outlines(self) -> Array:
        return np.array([roof.outline for roof in self.roofs], object)

    @property
    def doubtful(self) -> Array:
        """Where there may be a building that has no label, even in the complete area."""
        skipped = shapely.buffer(shapely.convex_hull(np.array(self.skipped.shapes, object)), 0.5)
        placed = [cause != "repeated" for cause in self.skipped.causes]
        return polygons_in([*self.unreviewed, *skipped[np.array(placed, bool)]])

    def summary(self) -> str:
        parts = [
            f"{counted(len(self.roofs), 'roof')} from {self.kind}.",
            *remarks({"{} rejected as no building.": len(self.rejected)}),
            *remarks({"{} not reviewed, and left out.": len(self.unreviewed)}),
            self.skipped.summary(),
            "No area is marked as complete." * self.complete.is_empty,
        ]
        return " ".join(filter(None, parts))


def _valid(shapes: Array) -> Array:
    return np.asarray(shapely.make_valid(shapes, method="structure"))


def _roofs_of(faces: Array) -> Iterator[Label]:
    for outline in polygons_in(shapely.union_all(faces)):
        yield Label(outline, faces[shapely.contains(outline, shapely.point_on_surface(faces))])


def _from_results(buildings: Features, faces: Features | None) -> RoofLabels:
    labels, count = RoofLabels("reviewed results"), len(buildings.shapes)
    verdicts, numbers = (buildings.columns.get(name, [None] * count) for name in ("review", "building_id"))
    for shape, verdict, source, number in zip(
        _valid(buildings.shapes), verdicts, buildings.columns["source"], numbers, strict=True
    ):
        if not len(parts := polygons_in(shape)):
            labels.skipped.add("with no shape", shape)
        elif verdict == "rejected":
            labels.rejected += list(parts)
        elif verdict in ("accepted", "edited") or source == "drawn":
            labels.accepted += verdict == "accepted"
            own = polygons_in(_valid(faces.shapes[faces.columns["building_id"] == number])) if faces else parts[:0]
            # An outline that was drawn, or accepted as rough, does not say that the roof is flat.
            inside_known = len(own) > 1 or (len(own) == 1 and source == "graph")
            # The outline may have been edited alone, with QGIS's own tools.
            if inside_known and shapely.union_all(own).symmetric_difference(shape).area < 0.05 * shape.area:
                labels.roofs += _roofs_of(repair.tiled(own))
            else:
                labels.roofs += map(Label, parts)
        else:
            labels.unreviewed += list(parts)
    return labels


def _from_layer(features: Features, kind: str, extent: shapely.Geometry) -> RoofLabels:
    dimension = 1 if np.median(shapely.get_dimensions(features.shapes).clip(1)) < 2 else 2
    shapes, skipped = _valid(features.shapes), Skipped()
    usable = shapely.get_dimensions(shapes) >= dimension
    skipped.add(f"with no {'polygon' if dimension == 2 else 'line'}", *shapes[~usable])
    skipped.add("outside the imagery", *shapes[usable & ~shapely.intersects(extent, shapes)])
    rows = np.flatnonzero(usable & shapely.intersects(extent, shapes))
    parts, index = shapely.get_parts(shapes[rows], return_index=True)
    owner_field = next(filter(features.columns.__contains__, OWNER_FIELDS), None)
    owners = features.columns[owner_field][rows[index]].astype(str) if owner_field else None
    if dimension == 1:
        labels = RoofLabels("edges", skipped=skipped)
        parts = np.where(shapely.get_dimensions(parts) == 2, shapely.boundary(parts), parts)
        for group in repair.groups(parts, owners):
            faces = repair.cells(parts[group])
            enclosed = shapely.union_all(faces).buffer(2 * repair.SNAP_M)
            skipped.add("enclosing nothing", *parts[group][~shapely.covers(enclosed, parts[group])])
            labels.roofs += _roofs_of(faces)
        return labels
    solid = shapely.area(parts) > 0
    parts, owners = parts[solid], None if owners is None else owners[solid]
    if kind == "auto" and len(parts):
        # In OpenStreetMap, `building` is a type and not an id.
        kind = polygon_kind(features.name, parts, None if owner_field == "building" else owners)
    if kind != "faces":
        return RoofLabels("footprints", list(map(Label, parts)), skipped=skipped)
    labels = RoofLabels("faces", skipped=skipped)
    for group in repair.groups(parts, owners):
        if len(group) > MOST_FACES:
            skipped.add(f"with over {MOST_FACES} faces", shapely.union_all(parts[group]))
        elif len(faces := repair.tiled(parts[group])):
            labels.roofs += _roofs_of(faces)
        else:
            skipped.add(f"under {SMALLEST_M2:g} m²", *parts[group])
    return labels


def _fault(outline: Polygon, mosaic: Mosaic) -> str | None:
    if outline.area < SMALLEST_M2:
        return f"under {SMALLEST_M2:g} m²"
    if np.ptp(np.reshape(outline.bounds, (2, 2)), axis=0).max() > LONGEST_M:
        return f"over {LONGEST_M:g} m long"
    middle = shapely.get_coordinates(outline.point_on_surface())[0]
    ground_from_probe = Affine.translation(*middle) @ Affine.scale(mosaic.metres_per_pixel)
    if not (mosaic.extent.intersects(shapely.Point(middle)) and mosaic.read(ground_from_probe, (2, 2))[1].any()):
        return "outside the imagery"
    return None


def _sift(labels: RoofLabels, mosaic: Mosaic) -> None:
    repeated = set(repair.repeated(labels.outlines))
    roofs, labels.roofs = labels.roofs, []
    for index, roof in enumerate(roofs):
        if cause := "repeated" if index in repeated else _fault(roof.outline, mosaic):
            labels.skipped.add(cause, roof.outline)
        else:
            labels.roofs.append(roof)


def _chosen_layer(layers: Layers) -> str:
    likely = [name for name, kind in layers.kinds.items() if "Point" not in kind]
    if layers.named or "faces" in likely:
        return layers.named or "faces"
    if len(likely) != 1:
        prompt = f"Name one, as {layers.path}:{likely[0]}" if likely else "Labels are polygons or lines."
        raise InputError(f"{layers.path} has the layers {', '.join(layers.kinds)}. {prompt}")
    return likely[0]


def read_roof_labels(vector: Vector, mosaic: Mosaic, area: Area | None = None, kind: str = "auto") -> RoofLabels:
    """Makes the mosaic's ground frame true at the labels. `kind` says what polygons are: footprints, faces or auto.

    Whichever layer of Mansard's own results is named, only what was reviewed counts.
    """
    layers = Layers(vector)
    is_results = layers.fields("buildings") >= RESULT_FIELDS and layers.named in ("", "buildings", "faces", "edges")
    features = layers.features("buildings" if is_results else _chosen_layer(layers), mosaic.crs)
    middles = shapely.centroid(shapely.envelope(features.shapes))
    if not (seen := shapely.intersects(mosaic.map_extent, middles)).any():
        raise InputError(f"No feature of {vector} is on the imagery. Is it empty, or its CRS wrong?")
    mosaic.focus_on(shapely.multipoints(middles[seen]))

    def on_ground(features: Features) -> Features:
        return replace(features, shapes=move_shapes(mosaic.ground_from_map, features.shapes))

    if set(features.columns) >= RESULT_FIELDS:
        has_faces = is_results and kind != "footprints" and "building_id" in layers.fields("faces")
        # Results that were read as outlines have one face each, which does not make them flat.
        has_faces &= bool((features.columns["faces"] > 1).any())
        labels = _from_results(
            on_ground(features), on_ground(layers.features("faces", mosaic.crs)) if has_faces else None
        )
    else:
        labels = _from_layer(on_ground(features), kind, mosaic.extent)
    _sift(labels, mosaic)
    if area is not None:
        labels.complete = move_shapes(
            mosaic.ground_from_map, read_area(area, mosaic.crs, mosaic.map_extent).intersection(mosaic.map_extent)
        )
        if not labels.complete.area:
            raise InputError("The area that is marked as complete is outside the imagery.")
    return labels
