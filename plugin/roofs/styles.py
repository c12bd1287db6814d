"""How roof layers look. Bright lines read on any imagery."""

from __future__ import annotations

from qgis.core import (
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
)

from ..editing.styles import CYAN, GREEN, ORANGE, RED, YELLOW, rules

CORNERS_FROM_SCALE = 700


def _outline(colour: str, **more: str) -> QgsSymbol:
    return QgsFillSymbol.createSimple(
        {"style": "no", "color": colour, "outline_color": colour, "outline_width": "0.5", **more}
    )


def apply_style(layer: QgsVectorLayer, role: str) -> None:
    if role == "buildings":
        # `review` is added with the first verdict, and a missing field in a filter would hide everything.
        verdict = "coalesce(attribute($currentfeature, 'review'), '')"
        renderer = rules(
            ("To review", f"{verdict} = '' AND source <> 'fallback'", _outline(YELLOW)),
            ("Rough outline", f"{verdict} = '' AND source = 'fallback'", _outline(ORANGE, outline_style="dash")),
            ("Accepted or edited", f"{verdict} IN ('accepted', 'edited')", _outline(GREEN)),
            ("Rejected", f"{verdict} = 'rejected'", _outline(RED, style="diagonal_x", outline_width="0.25")),
        )
    elif role == "edges":
        renderer = rules(
            ("Inner edges", "kind = 'inner'", QgsLineSymbol.createSimple({"color": CYAN, "width": "0.35"}))
        )
    elif role == "faces":
        renderer = QgsSingleSymbolRenderer(QgsFillSymbol.createSimple({"color": f"{CYAN},35", "outline_style": "no"}))
    elif role == "corners":
        renderer = QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple({"color": "white", "size": "1.3"}))
        layer.setScaleBasedVisibility(True)
        layer.setMinimumScale(CORNERS_FROM_SCALE)
    else:
        renderer = QgsSingleSymbolRenderer(_outline("255,255,255,150", outline_style="dot", outline_width="0.25"))
    layer.setRenderer(renderer)
