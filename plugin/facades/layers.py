"""How buildings, photos and the walls that they face look on the map."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsEditorWidgetSetup,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProject,
    QgsProperty,
    QgsSymbol,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QFont

from ..editing.layers import load_group, shown_layers
from ..editing.styles import GREEN, ORANGE, RED, YELLOW, rules
from ..files import open_layer
from ..geometry import POLYGONS
from .survey import Survey

STYLES = QgsSymbolLayer.Property
OVER_POINT = getattr(Qgis, "LabelPlacement", QgsPalLayerSettings).OverPoint
"""It moved in QGIS 3.26."""
ON_MAP = "photos", "facades", "buildings"
ROLE = "mansard/facade_role"
BLUE = "0,150,255"
COLOURS = {"unassessed": YELLOW, "intact": GREEN, "damaged": ORANGE, "missing": RED}
GRADES = {
    "no damage": "63,174,90",
    "slight": "255,235,132",
    "moderate": "254,178,76",
    "heavy": "244,109,42",
    "very heavy": "215,25,28",
    "destroyed": "106,15,60",
}
HARMED, REST = "(damaged + missing)", "(windows - intact - damaged - missing)"
DAMAGE = f"concat({HARMED}, ' of ', windows, ' damaged', '\\n' || nullif({REST}, 0) || ' not assessed')"
UNTIED = "attribute($currentfeature, 'building_id') IS NULL"
"""Also true in a survey of 0.3.0, which lacks the field."""
ADDRESS = "if(@map_scale < 800 AND (photos > 0 OR grade IS NOT NULL), address, '')"
"""From further off it would hide the building's colour."""
LABELS = {
    "photos": f"if({UNTIED} AND {HARMED} > 0, 'Windows in this photo: ' || {DAMAGE}, NULL)",
    "buildings": f"trim(concat({ADDRESS}, '\\n', if({HARMED} > 0, {DAMAGE}, '')))",
}
LABELS_FROM_SCALE = 1500
CONE = """
with_variable('at', centroid(transform($geometry, @layer_crs, 'EPSG:4326')),
with_variable('reach', min(@map_scale * 0.009, 8) / 111320,
transform(make_polygon(make_line(array_prepend(array_foreach(
    generate_series(-6, 6),
    with_variable('angle', radians(heading + @element * coalesce(field_of_view, 60) / 12),
        make_point(x(@at) + @reach * sin(@angle) / cos(radians(y(@at))), y(@at) + @reach * cos(@angle)))
), @at))), 'EPSG:4326', @layer_crs)))
"""
"""Made in degrees, so that it points the right way in any CRS; and 9 mm long, but at most 8 m."""
SHRINKING = "clamp(0.3, 1000 / coalesce(@map_scale, 1000), 1)"
"""Seen from afar, photos and walls must not hide the buildings' colours."""


def _camera(colour: str) -> QgsSymbol:
    symbol = QgsMarkerSymbol.createSimple({"color": colour, "size": "2.4", "outline_color": "35,35,35"})
    size = QgsProperty.fromExpression(f"2.4 * if({UNTIED}, 1, {SHRINKING})")
    symbol.symbolLayer(0).setDataDefinedProperty(STYLES.PropertySize, size)
    # Blank but for a photo's own values, which keeps the cone out of the legend.
    fill = QgsFillSymbol.createSimple({"color": f"{colour},70", "style": "no", "outline_style": "no"})
    solid = QgsProperty.fromExpression("CASE WHEN heading IS NOT NULL THEN 'solid' END")
    fill.symbolLayer(0).setDataDefinedProperty(STYLES.PropertyFillStyle, solid)
    cone = QgsGeometryGeneratorSymbolLayer.create(
        {"geometryModifier": f"if(heading IS NULL, NULL, {' '.join(CONE.split())})", "SymbolType": "Fill"}
    )
    cone.setSubSymbol(fill)
    symbol.insertSymbolLayer(0, cone)
    return symbol


def _fill(colour: str, outline: str = "35,35,35") -> QgsSymbol:
    """Nearly opaque, so that the colour of the user's footprints below is not read as a grade."""
    return QgsFillSymbol.createSimple({"color": f"{colour},230", "outline_color": outline, "outline_width": "0.25"})


def _label(layer: QgsVectorLayer, expression: str) -> None:
    settings = QgsPalLayerSettings()
    settings.fieldName, settings.isExpression, settings.dist = expression, True, 2.5
    if layer.geometryType() == POLYGONS:
        # Never beside a building, where it would be read as its neighbour's.
        settings.placement, settings.centroidInside = OVER_POINT, True
    settings.scaleVisibility, settings.minimumScale = True, LABELS_FROM_SCALE
    # The default style's font may not be installed, and QGIS would try to download it.
    text = QgsTextFormat()
    text.setFont(QFont())
    text.setSize(7.5)
    text.buffer().setEnabled(True)
    settings.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)


def mark(layer: QgsVectorLayer, role: str) -> None:
    """Styles a layer, and makes it known as ours when the project is opened again."""
    layer.setCustomProperty(ROLE, role)
    if role == "facades":
        line = QgsLineSymbol.createSimple({"color": BLUE, "width": "0.8"})
        width = QgsProperty.fromExpression(f"0.8 * {SHRINKING}")
        line.symbolLayer(0).setDataDefinedProperty(STYLES.PropertyStrokeWidth, width)
        layer.setRenderer(rules(("Wall in a photo", "distance_m IS NOT NULL", line)))
        return
    if role == "photos":
        entries = [
            ("Tied to a building", f"NOT {UNTIED}", _camera(BLUE)),
            ("Not tied", f"status = 'ok' AND {UNTIED}", _camera("255,255,255")),
            ("Not usable", "status <> 'ok'", QgsMarkerSymbol.createSimple({"color": "160,160,160", "size": "2"})),
        ]
    else:
        entries = [(grade.capitalize(), f"grade = '{grade}'", _fill(GRADES[grade])) for grade in reversed(GRADES)]
        known = ", ".join(f"'{grade}'" for grade in GRADES)
        ungraded = f"coalesce(grade, '') NOT IN ({known})"
        entries.append(("Not graded", f"{ungraded} AND photos > 0", _fill("157,180,204")))
        entries.append(("No photo", f"{ungraded} AND coalesce(photos, 0) = 0", _fill("255,255,255", "130,130,130")))
        choices = QgsEditorWidgetSetup("ValueMap", {"map": [{grade: grade} for grade in GRADES]})
        layer.setEditorWidgetSetup(layer.fields().lookupField("grade"), choices)
    layer.setRenderer(rules(*entries))
    _label(layer, LABELS[role])
    layer.setDisplayExpression("path" if role == "photos" else "coalesce(address, building_id)")


def show_layers(survey: Survey) -> None:
    """Adds a survey to the project, or the buildings that one of 0.3.0 has gained."""
    shown = {layer.customProperty(ROLE): layer for layer in shown_layers(ROLE, survey.path)}
    roles = [role for role in ON_MAP if role in survey.layers and (role != "buildings" or survey.has_buildings)]
    if not shown:
        load_group(survey.path, roles, mark)
    elif "buildings" in roles and "buildings" not in shown:
        mark(layer := open_layer(survey.path, "buildings"), "buildings")
        beside = QgsProject.instance().layerTreeRoot().findLayer(next(iter(shown.values())).id())
        QgsProject.instance().addMapLayer(layer, beside is None)
        if beside is not None:
            beside.parent().addLayer(layer)
        # The style of 0.3.0 prints a share that leaves out the windows that are not assessed.
        if (
            (photos := shown.get("photos"))
            and photos.labeling()
            and "% damaged" in photos.labeling().settings().fieldName
        ):
            mark(photos, "photos")
