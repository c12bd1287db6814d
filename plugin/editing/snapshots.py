"""The engine never touches a file that QGIS has open, so it works on a copy."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from osgeo import gdal, ogr

from ..common import PluginError
from ..files import unwritable


def snapshot(path: Path, copy: Path) -> Path:
    """All that is saved in a GeoPackage, with its ids and types. It may be called from any thread."""
    file = None
    gdal.ErrorReset()
    # GDAL raises or not, depending on a setting that all plugins share.
    with suppress(RuntimeError):
        if (file := ogr.Open(str(path))) is not None:
            file.ExecuteSQL("VACUUM INTO '" + str(copy).replace("'", "''") + "'")
    if file is None:
        raise PluginError(f"{path} cannot be opened. Has it moved?")
    if gdal.GetLastErrorType() >= gdal.CE_Failure or not copy.exists():
        raise unwritable(copy, gdal.GetLastErrorMsg())
    return copy
