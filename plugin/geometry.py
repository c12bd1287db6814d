"""Small things that QGIS's geometry classes make long."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsDistanceArea,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsWkbTypes,
)

from .common import PluginError

POLYGONS = QgsWkbTypes.GeometryType.PolygonGeometry


def to_hex(geometry: QgsGeometry) -> str:
    return bytes(geometry.asWkb()).hex()


def from_hex(packed: str) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(bytes.fromhex(packed))
    return geometry


def reprojected(
    geometry: QgsGeometry, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
) -> QgsGeometry:
    moved = QgsGeometry(geometry)
    try:
        moved.transform(QgsCoordinateTransform(source, target, QgsProject.instance().transformContext()))
    except QgsCsException as error:
        raise PluginError(f"The area cannot be expressed in {target.description()}. Zoom in to the imagery.") from error
    return moved


def ruler(crs: QgsCoordinateReferenceSystem) -> QgsDistanceArea:
    """Measures true metres, whatever the project's own ellipsoid setting."""
    measure = QgsDistanceArea()
    measure.setSourceCrs(crs, QgsProject.instance().transformContext())
    measure.setEllipsoid(crs.ellipsoidAcronym() or "WGS84")
    return measure


def metres_per_unit(crs: QgsCoordinateReferenceSystem, at: QgsPointXY) -> tuple[float, float]:
    """Along the map's x and y."""
    measure, step = ruler(crs), 1e-5 if crs.isGeographic() else 1.0
    east, north = QgsPointXY(at.x() + step, at.y()), QgsPointXY(at.x(), at.y() + step)
    return measure.measureLine(at, east) / step, measure.measureLine(at, north) / step


def polygons_in(geometry: QgsGeometry) -> list[QgsGeometry]:
    return [part for part in geometry.asGeometryCollection() if part.type() == POLYGONS and not part.isEmpty()]


def area_on(
    imagery_extent: Any,
    imagery_crs: QgsCoordinateReferenceSystem,
    area: QgsGeometry | None,
    crs: QgsCoordinateReferenceSystem,
) -> QgsGeometry:
    """The part of an area that the imagery spans, in the imagery's CRS. No area means all of it."""
    whole = QgsGeometry.fromRect(imagery_extent)
    if area is None:
        return whole
    parts = polygons_in(reprojected(area.densifyByCount(4), crs, imagery_crs).makeValid().intersection(whole))
    if not parts:
        raise PluginError("The area is outside the imagery.")
    return QgsGeometry.collectGeometry(parts)
