"""How photos and the walls that they face look on the map."""

from __future__ import annotations

from qgis.core import (
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QFont

from ..editing.styles import GREEN, ORANGE, RED, YELLOW, rules

STYLES = QgsSymbolLayer.Property
ON_MAP = "photos", "facades"
ROLE = "mansard/facade_role"
COLOURS = {"unassessed": YELLOW, "intact": GREEN, "damaged": ORANGE, "missing": RED}
HARMED, ASSESSED = "(damaged + missing)", "(intact + damaged + missing)"
SHARE = f"round(100 * {HARMED} / {ASSESSED})"
LABEL = f"if({ASSESSED} > 0, format('%1% damaged\\n%2 of %3 assessed', {SHARE}, {ASSESSED}, windows), NULL)"
CONE = """
with_variable('reach', @map_scale * 0.013 / 111320, make_polygon(make_line(array_prepend(array_foreach(
    generate_series(-4, 4),
    with_variable('angle', radians(coalesce(heading, magnetic_heading) + @element * coalesce(field_of_view, 60) / 8),
        make_point($x + @reach * sin(@angle) / cos(radians($y)), $y + @reach * cos(@angle)))
), $geometry))))
"""
"""Made in degrees, so that it points the right way in any CRS; and 13 mm long at any scale."""


def _camera(colour: str) -> QgsSymbol:
    symbol = QgsMarkerSymbol.createSimple({"color": colour, "size": "3", "outline_color": "35,35,35"})
    # Blank but for a photo's own values, which keeps the cone out of the legend.
    blank = {"style": "no", "outline_style": "no", "outline_color": "35,35,35", "outline_width": "0.15"}
    fill = QgsFillSymbol.createSimple({"color": f"{colour},90", **blank})
    for style, otherwise in (STYLES.PropertyFillStyle, "no"), (STYLES.PropertyStrokeStyle, "dash"):
        chosen = f"CASE WHEN heading >= 0 THEN 'solid' WHEN magnetic_heading >= 0 THEN '{otherwise}' END"
        fill.symbolLayer(0).setDataDefinedProperty(style, QgsProperty.fromExpression(chosen))
    when = "coalesce(heading, magnetic_heading) IS NOT NULL"
    cone = QgsGeometryGeneratorSymbolLayer.create(
        {"geometryModifier": f"if({when}, {' '.join(CONE.split())}, NULL)", "SymbolType": "Fill"}
    )
    cone.setSubSymbol(fill)
    symbol.insertSymbolLayer(0, cone)
    return symbol


def _labels() -> QgsVectorLayerSimpleLabeling:
    settings = QgsPalLayerSettings()
    settings.fieldName, settings.isExpression, settings.dist = LABEL, True, 2.5
    # The default style's font may not be installed, and QGIS would try to download it.
    text = QgsTextFormat()
    text.setFont(QFont())
    text.setSize(8)
    text.buffer().setEnabled(True)
    settings.setFormat(text)
    return QgsVectorLayerSimpleLabeling(settings)


def mark(layer: QgsVectorLayer, role: str) -> None:
    """Styles a layer, and makes it known as ours when the project is opened again."""
    layer.setCustomProperty(ROLE, role)
    if role == "facades":
        layer.setRenderer(QgsSingleSymbolRenderer(QgsLineSymbol.createSimple({"color": "0,150,255", "width": "1"})))
        return
    renderer = rules(
        ("Not assessed", f"{ASSESSED} = 0", _camera(YELLOW)),
        ("No damage marked", f"intact > 0 AND {HARMED} = 0", _camera(GREEN)),
        ("Up to half damaged", f"{HARMED} > 0 AND {HARMED} <= intact", _camera(ORANGE)),
        ("Over half damaged", f"{HARMED} > intact", _camera(RED)),
        ("Not usable", "status <> 'ok'", QgsMarkerSymbol.createSimple({"color": "160,160,160", "size": "2"})),
    )
    renderer.setOrderBy(QgsFeatureRequest.OrderBy([QgsFeatureRequest.OrderByClause(HARMED, True, True)]))
    renderer.setOrderByEnabled(True)
    layer.setRenderer(renderer)
    layer.setLabeling(_labels())
    layer.setLabelsEnabled(True)
    layer.setDisplayExpression("path")
