"""Applies edits to the layers of a GeoPackage: all of them or none.

It writes with GDAL, since a QGIS provider's transaction covers only one layer.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from osgeo import gdal, ogr

from ..common import PluginError
from ..files import unwritable

Values = dict[str, Any]
"""By the name of their field. None is NULL."""
GEOMETRY = ""
"""The key of the geometry's WKB among the values. No field can have this name."""
FIELD_TYPES = {
    "TEXT": ogr.OFTString,
    "REAL": ogr.OFTReal,
    "INTEGER": ogr.OFTInteger64,
    "BOOLEAN": ogr.OFTInteger,
    "DATE": ogr.OFTDate,
    "DATETIME": ogr.OFTDateTime,
}


class Edit(NamedTuple):
    """Adds a feature if `before` is None, deletes it if `after` is None, and otherwise sets the values of `after`.

    `before` is what the edit expects to find. A value that differs was set by someone else meanwhile, and stays.
    """

    layer: str
    fid: int | None
    """None for a feature that has never been stored."""
    before: Values | None
    after: Values | None


class ConflictError(PluginError):
    """A geometry is not the one that an edit expects."""


class TypedValueError(PluginError):
    """A feature that is to be deleted has been given a value since."""


def _check(status: int) -> None:
    """GDAL raises or returns a code, depending on a setting that all plugins share."""
    if status:
        raise RuntimeError(gdal.GetLastErrorMsg())


def _read(feature: ogr.Feature, names: Iterable[str]) -> Values:
    values: Values = {}
    for name in names:
        if name == GEOMETRY:
            geometry = feature.GetGeometryRef()
            values[name] = None if geometry is None else bytes(geometry.ExportToIsoWkb(ogr.wkbNDR))
        elif (index := feature.GetFieldIndex(name)) >= 0:
            is_binary = feature.GetFieldType(index) == ogr.OFTBinary and feature.IsFieldSetAndNotNull(index)
            values[name] = bytes(feature.GetFieldAsBinary(index)) if is_binary else feature.GetField(index)
    return values


def _write(feature: ogr.Feature, values: Values) -> None:
    for name, value in values.items():
        if name == GEOMETRY:
            geometry, kind = ogr.CreateGeometryFromWkb(value) if value else None, feature.GetDefnRef().GetGeomType()
            is_multi = ogr.GT_IsSubClassOf(ogr.GT_Flatten(kind), ogr.wkbGeometryCollection)
            feature.SetGeometry(ogr.ForceTo(geometry, kind) if value and is_multi else geometry)
        elif (index := feature.GetFieldIndex(name)) < 0:
            continue
        elif value is None:
            feature.SetFieldNull(index)
        elif isinstance(value, bytes):
            feature.SetFieldBinaryFromHexString(index, value.hex())
        else:
            feature.SetField(index, int(value) if isinstance(value, bool) else value)


def _create(layer: ogr.Layer, fid: int | None, values: Values) -> int:
    feature = ogr.Feature(layer.GetLayerDefn())
    feature.SetFID(ogr.NullFID if fid is None else fid)
    _write(feature, values)
    _check(layer.CreateFeature(feature))
    return int(feature.GetFID())


def _apply(layer: ogr.Layer, edit: Edit, is_confirmed: bool) -> Edit | None:
    """Returns the edit that takes this one back."""
    if edit.before is None:
        feature = layer.GetFeature(_create(layer, edit.fid, edit.after or {}))
        return Edit(edit.layer, feature.GetFID(), _read(feature, [GEOMETRY, *feature.keys()]), None)
    feature = layer.GetFeature(edit.fid)
    found = {} if feature is None else _read(feature, [GEOMETRY, *feature.keys(), *(edit.after or {})])
    if (found or edit.after) and GEOMETRY in edit.before and found.get(GEOMETRY) != edit.before[GEOMETRY]:
        raise ConflictError(f"That feature of {edit.layer} has been reshaped or deleted meanwhile, and stays as it is.")
    if not found:
        return None
    if edit.after is None:
        typed = [name for name, value in found.items() if value not in (None, edit.before.get(name))]
        if edit.before and typed and not is_confirmed:
            raise TypedValueError(
                f"That removes a feature of {edit.layer} whose {typed[0]} has since been set to "
                f"{str(found[typed[0]])[:40]!r}. Press again to go ahead."
            )
        _check(layer.DeleteFeature(edit.fid))
        return Edit(edit.layer, edit.fid, None, found)
    names = [name for name in edit.after if name in found and edit.before.get(name, found[name]) == found[name]]
    _write(feature, {name: edit.after[name] for name in names})
    _check(layer.SetFeature(feature))
    return Edit(edit.layer, edit.fid, _read(feature, names), {name: found[name] for name in names})


@contextmanager
def opened(path: Path, for_writing: bool = False) -> Iterator[ogr.DataSource]:
    file = None
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        _check((file := ogr.Open(str(path), for_writing)) is None)
        yield file
    except RuntimeError as error:
        if for_writing:
            raise unwritable(Path(path.name), str(error)) from error
        raise PluginError(f"{path.name} cannot be read. Has it moved?", str(error)) from error
    finally:
        if file is not None:
            # Close came with GDAL 3.8. It only writes the time of the last change, which a full disk may refuse.
            with suppress(RuntimeError):
                (file.Close if hasattr(file, "Close") else file.Release)()
        gdal.PopErrorHandler()


@contextmanager
def transaction(path: Path) -> Iterator[ogr.DataSource]:
    with opened(path, for_writing=True) as file:
        _check(file.StartTransaction())
        try:
            yield file
        except BaseException:
            file.RollbackTransaction()
            raise
        _check(file.CommitTransaction())
        # QGIS may keep a log beside the file, which a user who copies the file would leave behind.
        with suppress(RuntimeError):
            file.ReleaseResultSet(file.ExecuteSQL("PRAGMA wal_checkpoint"))


def stored_value(file: ogr.DataSource, layer: str, fid: int, name: str) -> Any:
    """In the form in which an edit writes it back unchanged."""
    feature = file.GetLayerByName(layer).GetFeature(fid)
    return None if feature is None else _read(feature, [name]).get(name)


def change_fields(path: Path, changes: dict[str, tuple[dict[str, str], dict[str, str]]]) -> None:
    """For each layer, the fields to rename, and then those to add with their SQL types."""
    with transaction(path) as file:
        for name, (renamed, added) in changes.items():
            layer = file.GetLayerByName(name)
            for old, new in renamed.items():
                _check(layer.AlterFieldDefn(layer.FindFieldIndex(old, True), ogr.FieldDefn(new), ogr.ALTER_NAME_FLAG))
            for field, kind in added.items():
                _check(layer.CreateField(ogr.FieldDefn(field, FIELD_TYPES[kind])))


def append(path: Path, edits: Iterable[Edit]) -> None:
    """Adds features for good."""
    with transaction(path) as file:
        for edit in edits:
            _create(file.GetLayerByName(edit.layer), None, edit.after or {})


def apply_edits(path: Path, edits: Iterable[Edit], is_confirmed: bool = False) -> list[Edit]:
    """Returns the edits that take these back, in the order in which to apply them."""
    with transaction(path) as file:
        inverses = [_apply(file.GetLayerByName(edit.layer), edit, is_confirmed) for edit in edits]
    return [inverse for inverse in reversed(inverses) if inverse]
