"""Verdicts on buildings, kept in the `review` field: accepted, rejected or edited. NULL is not yet reviewed."""

from __future__ import annotations

from qgis.core import QgsFeatureRequest

from .store import Store


def unreviewed(store: Store, least: float) -> list[int]:
    """The numbers of the buildings that wait for a verdict, least confident first."""
    buildings = store.layers["buildings"]
    waiting = " AND review IS NULL" if buildings.fields().lookupField("review") >= 0 else ""
    request = QgsFeatureRequest().setFilterExpression(f"confidence >= {least:.2f}{waiting}")
    request.setFlags(QgsFeatureRequest.Flag.NoGeometry).addOrderBy("confidence")
    return [feature["building_id"] for feature in buildings.getFeatures(request)]


def judge(store: Store, number: int, verdict: str) -> None:
    store.allow_verdicts()
    if old := store.building(number):
        outline = old["buildings"][0]
        # Accepting a corrected roof does not make it the model's work again.
        kept = "edited" if verdict == "accepted" and outline["review"] == "edited" else verdict
        store.change(old, {**old, "buildings": [store.copy("buildings", outline, review=kept)]})
