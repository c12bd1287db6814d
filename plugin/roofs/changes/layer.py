"""The layer `changes` in the project."""

from __future__ import annotations

from qgis.core import QgsFillSymbol, QgsSymbol, QgsVectorLayer

from ...editing.styles import GREEN, ORANGE, RED, rules

KEY, LAYER = "mansard/changes", "changes"
WHITE, GREY = "255,255,255", "170,170,170"
DIFFERENCES = {"new": ("New", GREEN), "gone": ("Gone", RED), "changed": ("Changed", ORANGE)}


def _symbol(colour: str, opacity: int, width: float, line: str = "solid") -> QgsSymbol:
    return QgsFillSymbol.createSimple(
        {"color": f"{colour},{opacity}", "outline_color": colour, "outline_width": str(width), "outline_style": line}
    )


def mark(layer: QgsVectorLayer, role: str) -> None:
    """Styles the layer, and makes it known as ours when the project is opened again."""
    verdict, entries = "lower(coalesce(review, ''))", []
    for kind, (label, colour) in DIFFERENCES.items():
        entries += [
            (f"{label}, to review", f"change = '{kind}' AND {verdict} = ''", _symbol(colour, 40, 0.6)),
            (
                f"{label}, accepted",
                f"change = '{kind}' AND {verdict} NOT IN ('', 'rejected')",
                _symbol(colour, 150, 0.6),
            ),
        ]
    entries += [
        ("Rejected", f"{verdict} = 'rejected'", _symbol(GREY, 0, 0.3, "dash")),
        ("Same", f"change = 'same' AND {verdict} <> 'rejected'", _symbol(WHITE, 0, 0.2)),
        ("Unseen: no imagery", f"change = 'unseen' AND {verdict} <> 'rejected'", _symbol(GREY, 90, 0.3, "dot")),
    ]
    layer.setRenderer(rules(*entries))
    layer.setCustomProperty(KEY, role)
