"""From a roofs GeoPackage to the files that are handed on: what the command, the Python API and the plugin all call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ....renames import move
from ...errors import InputError
from ...formatting import counted, remarks
from ...io.outputs import File, check_output, drafting
from ...io.provenance import back_up_if_edited, read_provenance, record_provenance, version
from ...io.vector import geopackage
from ...io.vector.reading import check_vector_path
from ..storage.reading import StoredRoofs
from ..storage.schema import ROOF_LAYERS
from . import formats
from .city_model import CityModel, check_has_pitch
from .cityjson import write_cityjson
from .dxf import write_dxf
from .projection import crs_in_words
from .report.page import UNITS, Report, write_report
from .report.pictures import open_imagery
from .selection import Roofs, read_roofs

ENDINGS = ".geojson", ".shp", ".dxf", ".csv", ".gpkg", ".city.json", ".html"
Item = TypeVar("Item")


@dataclass(frozen=True)
class Export:
    """What was written."""

    buildings: int
    unreviewed: int
    """Those of the buildings that nobody has accepted or edited."""
    notes: list[str]
    """Sentences on what was left out, assumed or changed."""

    def outcome(self) -> str:
        some = f", of which {self.unreviewed:,}" if self.unreviewed < self.buildings else ","
        unreviewed = f"{some} not reviewed" * bool(self.unreviewed)
        return " ".join([f"{counted(self.buildings, 'building')}{unreviewed}.", *filter(None, self.notes)])


def _ending(output: Path, layer: str | None, units: str) -> str:
    if not (ending := next(filter(output.name.lower().endswith, ENDINGS), "")):
        raise InputError(f"The output must end in {', '.join(ENDINGS[:-1])} or {ENDINGS[-1]}, unlike {output}.")
    if layer not in (None, "buildings", "faces", "edges"):
        raise InputError(f"There is no layer {layer!r} to export. Choose buildings, faces or edges.")
    if layer and ending in (".dxf", ".city.json", ".html"):
        raise InputError(f"A {ending} file holds whole buildings, so it takes no choice of layer.")
    if units not in UNITS or (units != "metres" and ending != ".html"):
        raise InputError("The units are metres, or for a report (.html) metres or feet.")
    return ending


def _made_by(stored: StoredRoofs) -> str:
    (imagery, model), made = stored.imagery_and_model(), read_provenance(stored.path).get("version", "0.3.0 or earlier")
    return f"Mansard {made}{f', exported by {version()}' * (made != version())}; model: {model}; imagery: {imagery}"


def _write_layer(roofs: Roofs, layer: str, draft: Path, output: Path, made_by: str) -> list[str]:
    table = formats.with_columns(roofs.layers[layer], made_by=made_by)
    if (ending := output.suffix.lower()) != ".shp":
        (formats.write_csv if ending == ".csv" else formats.write_geojson)(table, draft, roofs.crs)
        return []
    cut = formats.write_shapefile(table, draft, roofs.crs, ROOF_LAYERS[layer][0])
    for part in formats.SHAPEFILE_PARTS:
        move(draft.with_suffix(part), output.with_suffix(part))
    for index in formats.SHAPEFILE_INDEXES:
        output.with_suffix(index).unlink(missing_ok=True)
    return remarks({f"Texts cut to the {formats.TEXT_BYTES} bytes that a Shapefile holds: {{}}.": cut})


def export_roofs(
    roofs: File,
    output: File,
    *,
    layer: str | None = None,
    buildings: Sequence[int] | None = None,
    min_confidence: float = 0.0,
    pitch: float | str | None = None,
    eave_height: float | None = None,
    units: str = "metres",
    imagery: File | Sequence[File] | None = None,
    bands: Sequence[int] | None = None,
    folder: File | None = None,
    overwrite: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Export:
    """Writes the roofs of a GeoPackage, as they are edited and without the rejected ones, in another format.

    Args:
        roofs: a GeoPackage that `vectorize_roofs` or the plugin wrote. It is not changed.
        output: `.geojson`, `.shp`, `.csv`, `.gpkg`, `.dxf`, `.city.json` for a 3D model, or `.html` for a report.
        layer: `buildings`, `faces` or `edges`. The default is `buildings`, and for a GeoPackage every layer.
        buildings: the `building_id`s to write, in place of all. A report's totals are still those of the whole area.
        min_confidence: unreviewed buildings below it are left out.
        pitch: degrees, or a rise such as `6/12`, for the faces that have no pitch.
        eave_height: metres above the ground, for the buildings that have no height.
        units: `metres` or `feet`, for a report.
        imagery: rasters for a report's pictures, in place of those that the roofs were read from.
        bands: the red, green and blue bands of `imagery`, or one grey band, counted from 1.
        folder: where `roofs` was written, if this is a copy. The paths of its imagery start there.
        overwrite: replace `output` if it exists.
        on_progress: called with the share done. An exception that it raises cancels the export.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    ending, stored = _ending(output := Path(output), layer, units), StoredRoofs(roofs)
    check_vector_path(output)
    for part in formats.SHAPEFILE_PARTS if ending == ".shp" else ():
        check_output(output.with_suffix(part), overwrite)

    def counting(items: Iterable[Item], count: int) -> Iterator[Item]:
        for done, item in enumerate(items):
            on_progress(done / count)
            yield item

    with drafting(output, overwrite, [stored.path]) as draft:
        on_progress(0)
        everything, figures = read_roofs(stored, min_confidence)
        area = (everything if ending == ".html" else everything.chosen(buildings)).measured(pitch, eave_height)
        chosen, made_by, notes = area.chosen(buildings), _made_by(stored), remarks(figures)
        if ending == ".html":
            with open_imagery(stored.path, Path(folder or stored.path.parent), imagery, bands, draft.parent) as mosaic:
                report = Report(area, buildings, stored.layer("coverage").geometry, mosaic, UNITS[units])
                notes += write_report(report, draft, [made_by, *notes], counting)
        elif ending == ".city.json":
            check_has_pitch(chosen)
            city = CityModel(chosen)
            write_cityjson(city, counting(city, len(chosen.ids)), draft, made_by)
            notes += [*remarks(city.remarks()), f"Coordinates are in {crs_in_words(city.roofs.crs)}."]
        elif ending == ".dxf":
            notes.append(f"Coordinates are in {write_dxf(chosen, draft, made_by)}.")
        elif ending == ".gpkg":
            layers = {layer: chosen.layers[layer]} if layer else chosen.layers | {"coverage": stored.layer("coverage")}
            geopackage.append(draft, ROOF_LAYERS, layers, chosen.crs)
            record_provenance(draft, *stored.imagery_and_model(), False)
            notes.append(back_up_if_edited(output))
        else:
            notes += _write_layer(chosen, layer or "buildings", draft, output, made_by)
    return Export(len(chosen.ids), int((~chosen.buildings.columns["review"].astype(bool)).sum()), notes)
