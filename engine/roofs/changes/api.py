"""From roofs and a reference to a layer of changes: what the command line, the Python API and the plugin all call."""

from pathlib import Path

import numpy as np
import shapely
from affine import Affine

from ....limits import REFERENCE_REACH_M
from ...arrays import Array
from ...errors import InputError
from ...frames import move_shapes
from ...io.outputs import File, drafting
from ...io.provenance import back_up_if_edited, file_names, record_provenance
from ...io.raster.geodesy import Ruler
from ...io.vector import geopackage
from ...io.vector.reading import Polygons, Vector, VectorFile, check_vector_path, read_polygons, vector_file
from ...io.vector.table import Schema, Table, renamed
from ..detection.alignment import common_shift, sample_windows
from ..storage.reading import StoredRoofs, is_doubtful, is_rejected, take
from .classification import Buildings, Changes, classify
from .summary import Comparison

CHANGES: Schema = {
    "changes": (
        "Polygon",
        {"change": "object", "building_id": "int64", "confidence": "float64", "area_m2": "float64", "review": "object"},
    )
}
KINDS = "new", "gone", "changed", "same", "unseen"
DIVISIBLE = "flat", "complex"
"""The shapes of roof that may cover several buildings. A plain gabled or hipped one is a single structure."""
WINDOWS = 64


def _at(column: Array, rows: Array) -> Array:
    """NULL where a row is -1."""
    return np.ma.concatenate([column, np.ma.masked_all(1, column.dtype)])[rows]


def _standing(stored: StoredRoofs) -> Table:
    """The buildings that are not rejected, as single polygons."""
    buildings = stored.layer("buildings")
    valid = shapely.make_valid(buildings.geometry, method="structure", keep_collapsed=False)
    parts, rows = shapely.get_parts(valid, return_index=True)
    stands = ~is_rejected(buildings)[rows] & (shapely.area(parts) > 0)
    return Table(parts[stands], take(buildings, rows[stands]).columns)


def _coverage(vector: Vector, stored: StoredRoofs) -> shapely.Geometry | None:
    """That of a run's results, in the CRS of the `stored` roofs."""
    if not {"buildings", "coverage"} <= (file := VectorFile(vector)).kinds.keys():
        return None
    return shapely.union_all(shapely.make_valid(file.read_in("coverage", stored.crs).geometry))


def _table(changes: Changes, roofs: Table, reference: Polygons, map_from_ground: Affine, ruler: Ruler) -> Table:
    shapes = shapely.orient_polygons(move_shapes(map_from_ground, changes.shapes))
    square_metres = abs(np.linalg.det(ruler.scales(shapely.get_coordinates(shapely.centroid(shapes)))))
    ours = {name: _at(roofs.columns[name], changes.roofs) for name in ("building_id", "confidence")}
    columns = {"change": changes.kinds, **ours, "area_m2": (shapely.area(shapes) * square_metres).round(2)}
    columns["review"] = np.full(len(shapes), None)
    theirs = renamed(reference.columns, {"fid", "geom", *columns})
    columns |= {name: _at(each[reference.rows], changes.footprints) for name, each in theirs.items()}
    return Table(shapes, columns)


def compare_roofs(
    roofs: File,
    reference: Vector,
    output: File,
    *,
    reference_crs: str | None = None,
    min_confidence: float = 0.0,
    overwrite: bool = False,
) -> Comparison:
    """Writes which buildings are new, gone, changed, the same or unseen, as the layer `changes` in the roofs' CRS.

    Args:
        roofs: a GeoPackage of roofs. Its rejected buildings do not count.
        reference: the footprints of a cadastre, as `PATH` or `PATH:LAYER` in any CRS, or an earlier GeoPackage of
            roofs. A shift of up to 5 m that its buildings have in common is allowed for.
        output: a `.gpkg` file.
        reference_crs: the reference's CRS, if it has none or a wrong one.
        min_confidence: an unreviewed roof below it is not listed as new. It still shows that a footprint is built on.
        overwrite: replace `output` if it exists. One that has been edited is kept beside it as a backup.

    Returns:
        The count of each kind of change, such as `new`. Its `outcome()` says them in words.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    if Path(output).suffix.lower() != ".gpkg":
        raise InputError(f"Changes are written as a GeoPackage, so the output must end in .gpkg, unlike {output}.")
    check_vector_path(output)
    with drafting(Path(output), overwrite, [roofs, vector_file(reference)]) as draft:
        stored = StoredRoofs(roofs)
        found, ruler = _standing(stored), Ruler(stored.crs)
        coverage = _coverage(stored.path, stored) or shapely.Polygon()
        if not (place := shapely.GeometryCollection([coverage, *found.geometry]).envelope):
            raise InputError(f"{roofs} has neither buildings nor coverage, so there is nothing to compare.")
        ground_from_map = ruler.ground_from_map(*place.centroid.coords[0])
        near = move_shapes(~ground_from_map, move_shapes(ground_from_map, place).buffer(REFERENCE_REACH_M))
        known, known_ground = read_polygons(reference, stored.crs, near, reference_crs), _coverage(reference, stored)
        if not len(known.shapes) and not shapely.intersects(known_ground, place):
            raise InputError(f"{reference} has no polygon near the roofs. Is its CRS right?")
        today = Buildings(found.geometry, coverage).moved(ground_from_map)
        before = Buildings(known.shapes, known_ground).moved(ground_from_map)
        shift = common_shift(before.outlines, today.outlines, sample_windows(today.outlines, WINDOWS))
        may_divide = np.array([shape in DIVISIBLE for shape in found.columns["shape"]], bool)
        changes = classify(today, before.moved(shift), may_divide, ~is_doubtful(found, min_confidence))
        table = _table(changes, found, known, ~ground_from_map, ruler)
        geopackage.append(draft, CHANGES, {"changes": table}, stored.crs)
        shift_m = shift.c, -shift.f
        options = {"roofs": file_names([roofs]), "reference": file_names([reference]), "shift_m": shift_m}
        imagery, model = stored.imagery_and_model()
        record_provenance(draft, imagery, model, True, **options)
        counts = {kind: int((changes.kinds == kind).sum()) for kind in KINDS}
        return Comparison(**counts, shift_m=shift_m, backup_remark=back_up_if_edited(Path(output)))
