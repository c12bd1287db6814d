"""How roof layers look. Bright lines read on any imagery."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsCentroidFillSymbolLayer,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..editing.styles import CYAN, GREEN, ORANGE, RED, YELLOW, rules

CORNERS_FROM_SCALE, ARROWS_FROM_SCALE, LABELS_FROM_SCALE = 700, 1500, 300
ASPECTS = {
    "North": "50,110,255",
    "North-east": "0,200,230",
    "East": "40,210,110",
    "South-east": "180,230,40",
    "South": "255,215,0",
    "South-west": "255,140,0",
    "West": "255,60,90",
    "North-west": "180,80,255",
}
ROLES = {
    "eave": "255,255,255",
    "rake": "125,70,235",
    "ridge": "255,40,40",
    "hip": "255,90,230",
    "valley": "40,140,255",
    "step": "30,30,30",
    "other": "170,170,170",
}


def _field(name: str) -> str:
    """NULL where the file lacks it. A missing field named outright would hide every feature."""
    return f"attribute($currentfeature, '{name}')"


def _word(name: str) -> str:
    """However a user has typed it."""
    return f"lower(trim(coalesce({_field(name)}, '')))"


def _outline(colour: str, **more: str) -> QgsSymbol:
    return QgsFillSymbol.createSimple(
        {"style": "no", "color": colour, "outline_color": colour, "outline_width": "0.5", **more}
    )


def _line(colour: str, width: str = "0.5") -> QgsSymbol:
    return QgsLineSymbol.createSimple({"color": colour, "width": width, "capstyle": "round"})


def _tint(colour: str, alpha: int = 55) -> QgsSymbol:
    return QgsFillSymbol.createSimple({"color": f"{colour},{alpha}", "outline_style": "no"})


def _arrow() -> QgsSymbol:
    """Points downhill. An aspect is from true north, which is seldom the top of the map."""
    marker = QgsMarkerSymbol.createSimple({"name": "arrow", "color": "white", "size": "3.6", "outline_color": "black"})
    here = "transform(centroid($geometry), @layer_crs, 'EPSG:4326')"
    north = ", ".join(f"transform({at}, 'EPSG:4326', @map_crs)" for at in (here, f"translate({here}, 0, 0.0001)"))
    turn = f"if(coalesce(@layer_crs, '') = '', 0, coalesce(try(degrees(azimuth({north}))), 0))"
    marker.setDataDefinedAngle(QgsProperty.fromExpression(f"{_field('aspect')} + {turn} + coalesce(@map_rotation, 0)"))
    centre = QgsCentroidFillSymbolLayer()
    centre.setPointOnSurface(True)
    centre.setSubSymbol(marker)
    return QgsFillSymbol([centre])


def _label(layer: QgsVectorLayer, expression: str, placement: str) -> None:
    settings = QgsPalLayerSettings()
    settings.fieldName, settings.isExpression = expression, True
    settings.placement = getattr(getattr(Qgis, "LabelPlacement", QgsPalLayerSettings), placement)
    settings.scaleVisibility, settings.minimumScale = True, LABELS_FROM_SCALE
    text = settings.format()
    text.setSize(8)
    text.setColor(QColor("white"))
    text.buffer().setEnabled(True)
    text.buffer().setSize(0.7)
    text.buffer().setColor(QColor(30, 30, 30))
    settings.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)


def _style_buildings(layer: QgsVectorLayer) -> None:
    verdict = _word("review")
    renderer = rules(
        ("To review", f"{verdict} = '' AND source IS NOT 'fallback'", _outline(YELLOW)),
        ("Rough outline", f"{verdict} = '' AND source = 'fallback'", _outline(ORANGE, outline_style="dash")),
        ("Accepted or edited", f"{verdict} NOT IN ('', 'rejected')", _outline(GREEN)),
        ("Rejected", f"{verdict} = 'rejected'", _outline(RED, outline_style="dash", outline_width="0.25")),
    )
    # On a shared wall the reviewed roof is drawn last, so that it shows as done.
    order = f"CASE WHEN {verdict} = 'rejected' THEN 0 WHEN {verdict} = '' THEN 1 ELSE 2 END"
    renderer.setOrderBy(QgsFeatureRequest.OrderBy([QgsFeatureRequest.OrderByClause(order)]))
    renderer.setOrderByEnabled(True)
    layer.setRenderer(renderer)


def _style_edges(layer: QgsVectorLayer) -> None:
    """An outer edge is wider than its building's outline, whose colour is the verdict, and so shows on both sides."""
    role, widths = _word("role"), {"eave": "1.1", "rake": "1.35"}
    lines = {name: _line(colour, widths.get(name, "0.5")) for name, colour in ROLES.items()}
    # White alone would not show in the legend, or on a pale roof.
    lines["eave"].insertSymbolLayer(0, _line(ROLES["step"], widths["rake"]).takeSymbolLayer(0))
    known = [(name.capitalize(), f"{role} = '{name}'", line) for name, line in lines.items()]
    layer.setRenderer(rules(*known, ("Unknown", f"{role} NOT IN {tuple(ROLES)}", _line(CYAN, "0.35"))))
    _label(layer, f"format_number(coalesce({_field('sloped_length_m')}, length_m), 1) || ' m'", "Line")


def _style_faces(layer: QgsVectorLayer) -> None:
    aspect, source = _field("aspect"), _field("aspect_source")
    renderer = rules(
        *(
            (name, f"round({aspect} / 45 + 8) % 8 = {at}", _tint(colour))
            for at, (name, colour) in enumerate(ASPECTS.items())
        ),
        ("Flat", f"{aspect} IS NULL AND {source} IS NOT NULL", _tint("235,235,235")),
        ("Unknown", f"{aspect} IS NULL AND {source} IS NULL", _tint(CYAN, 25)),
        ("Downhill", f"{aspect} IS NOT NULL", _arrow()),
    )
    renderer.rootRule().children()[-1].setMinimumScale(ARROWS_FROM_SCALE)
    layer.setRenderer(renderer)
    _label(layer, f"round({_field('pitch')}) || '°'", "AroundPoint")
    settings = layer.labeling().settings()
    settings.dist, settings.centroidInside, settings.fitInPolygonOnly = 2, True, True
    layer.labeling().setSettings(settings)


def apply_style(layer: QgsVectorLayer, role: str) -> None:
    if style := {"buildings": _style_buildings, "edges": _style_edges, "faces": _style_faces}.get(role):
        style(layer)
    elif role == "corners":
        layer.setRenderer(QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple({"color": "white", "size": "1.3"})))
        layer.setScaleBasedVisibility(True)
        layer.setMinimumScale(CORNERS_FROM_SCALE)
    else:
        outline = _outline("255,255,255,150", outline_style="dot", outline_width="0.25")
        layer.setRenderer(QgsSingleSymbolRenderer(outline))
