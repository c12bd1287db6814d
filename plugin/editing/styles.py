"""The colours and rule-based renderers that all results share. Bright lines read on any imagery."""

from __future__ import annotations

from qgis.core import (
    QgsRuleBasedRenderer,
    QgsSymbol,
)

YELLOW, CYAN, GREEN, RED, ORANGE = "255,214,0", "0,229,255", "60,230,110", "255,70,70", "255,140,0"


def rules(*entries: tuple[str, str, QgsSymbol]) -> QgsRuleBasedRenderer:
    root = QgsRuleBasedRenderer.Rule(None)
    for label, condition, symbol in entries:
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, 0, 0, condition, label))
    return QgsRuleBasedRenderer(root)
