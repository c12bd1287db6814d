"""Gives the engine a file for any raster layer: the layer's own, or a copy read through QGIS's provider."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsGeometry,
    QgsMultiBandColorRenderer,
    QgsRasterBlockFeedback,
    QgsRasterLayer,
    QgsRectangle,
)

from ..common import IsCancelled, PluginError, Report
from ..files import unwritable
from ..geometry import metres_per_unit
from .engine import Engine
from .raster_feedback import RasterFeedback

WEB_METRES = 0.3
MARGIN_M = 40
"""Read beyond the area, so that the buildings on its border are whole."""
PIECE_PX, MOST_PIXELS = 512, 1_000_000_000
NOT_IN_A_NAME = r"[^\w .()-]+"


@contextmanager
def _checked(path: Path) -> Iterator[None]:
    """Notices GDAL's failure to write. Only from QGIS 3.38 does it raise its errors."""
    gdal.ErrorReset()
    try:
        yield
    except (RuntimeError, AttributeError) as error:
        raise unwritable(path, gdal.GetLastErrorMsg() or repr(error)) from error
    if gdal.GetLastErrorType() >= gdal.CE_Failure:
        raise unwritable(path, gdal.GetLastErrorMsg())


class Imagery:
    """What a background task needs of a raster layer, taken on the main thread. It outlives the layer."""

    def __init__(self, layer: QgsRasterLayer, web_metres: float = WEB_METRES) -> None:
        if not layer.isValid():
            raise PluginError(f"The layer {layer.name()} cannot be read. Has its file moved?")
        if not layer.crs().isValid():
            raise PluginError(f"The layer {layer.name()} has no CRS. Set one in its properties.")
        self.name, self.crs, self.extent = layer.name(), layer.crs(), layer.extent()
        self._provider, self._web_metres = layer.dataProvider().clone(), web_metres
        self._feedback = RasterFeedback(layer)
        on_disk = layer.providerType() == "gdal" and os.path.isfile(layer.source())
        self._file = os.path.abspath(layer.source()) if on_disk and layer.crs() == self._provider.crs() else None
        self._is_picture = self._provider.dataType(1) in (Qgis.DataType.ARGB32, Qgis.DataType.ARGB32_Premultiplied)
        shown = layer.renderer()
        bands = (
            [shown.redBand(), shown.greenBand(), shown.blueBand()]
            if isinstance(shown, QgsMultiBandColorRenderer)
            else []
        )
        self.bands = bands if bands and min(bands) > 0 and bands != [1, 2, 3] else None
        """The bands that the user chose to show. QGIS's default is no choice, and leaves it to the engine."""
        self.stretch: list[float] | None = None
        """The values of black and of white, and perhaps a gamma, if the user has chosen them."""

    def file(
        self,
        engine: Engine,
        area: QgsGeometry,
        folder: Path,
        report: Report,
        is_cancelled: IsCancelled,
    ) -> str:
        if self._file and engine.request("can_open", {"raster": self._file}, is_cancelled):
            return str(self._file)
        # Results name their imagery by its file.
        path = folder / f"{re.sub(NOT_IN_A_NAME, '_', self.name).strip(' ._')[:60] or 'imagery'}.tif"
        self._copy(area, path, report, is_cancelled)
        return str(path)

    def _pixel_size(self, metres: tuple[float, float]) -> tuple[float, float]:
        """In map units: a file's own, or the zoom level nearest to the resolution that is asked of a web layer."""
        if not self._is_picture and self._provider.xSize():
            return self.extent.width() / self._provider.xSize(), self.extent.height() / self._provider.ySize()
        wanted = self._web_metres / metres[0], self._web_metres / metres[1]
        level = min(self._provider.nativeResolutions(), key=lambda size: abs(math.log(size / wanted[1])), default=None)
        return (level, level) if level else wanted

    def _copy(self, area: QgsGeometry, path: Path, report: Report, is_cancelled: IsCancelled) -> None:
        metres = metres_per_unit(self.crs, area.boundingBox().center())
        area = area.buffer(MARGIN_M / min(metres), 2)
        box, (dx, dy) = area.boundingBox().intersect(self.extent), self._pixel_size(metres)
        left = self.extent.xMinimum() + (box.xMinimum() - self.extent.xMinimum()) // dx * dx
        top = self.extent.yMaximum() - (self.extent.yMaximum() - box.yMaximum()) // dy * dy
        width, height = math.ceil((box.xMaximum() - left) / dx), math.ceil((top - box.yMinimum()) / dy)
        if width * height > MOST_PIXELS:
            raise PluginError(
                f"That is {width * height / 1e9:,.1f} billion pixels of {self.name}, and a run fetches at most "
                "one billion. Choose a smaller area."
            )
        pieces, delivered = list(product(range(0, height, PIECE_PX), range(0, width, PIECE_PX))), False
        with _checked(path):
            copy = self._create(path, width, height)
            copy.SetGeoTransform([left, dx, 0, top, 0, -dy])
        with self._feedback.watching(is_cancelled) as feedback:
            for done, (y, x) in enumerate(pieces):
                size = min(PIECE_PX, width - x), min(PIECE_PX, height - y)
                piece = QgsRectangle(left + x * dx, top - (y + size[1]) * dy, left + (x + size[0]) * dx, top - y * dy)
                if area.intersects(piece) and not feedback.isCanceled():
                    report(done / len(pieces), f"Reading {self.name}…")
                    if bands := self._read(piece, size, feedback):
                        with _checked(path):
                            self._write(copy, (x, y, *size), bands)
                        delivered = True
        if not delivered:
            raise PluginError(
                f"{self.name} gave no imagery for this area. Check that it shows when you zoom in there.",
                "\n".join(feedback.errors()),
            )

    def _create(self, path: Path, width: int, height: int) -> gdal.Dataset:
        provider, options = self._provider, ["TILED=YES", "SPARSE_OK=YES", "BIGTIFF=IF_SAFER"]
        if self._is_picture:
            bands, kind, options = 4, gdal.GDT_Byte, [*options, "PHOTOMETRIC=RGB", "ALPHA=YES"]
        else:
            bands, kind = provider.bandCount(), int(provider.dataType(1))
        copy = gdal.GetDriverByName("GTiff").Create(str(path), width, height, bands, kind, options)
        copy.SetProjection(self.crs.toWkt())
        if not self._is_picture:
            for band in range(1, bands + 1):
                self._describe(copy.GetRasterBand(band), band)
        return copy

    def _describe(self, band: gdal.Band, number: int) -> None:
        """Gives a band of the copy its name, its colour or palette, and its nodata value."""
        provider, colour = self._provider, int(self._provider.colorInterpretation(number))
        band.SetDescription(provider.generateBandName(number))
        if colour == gdal.GCI_PaletteIndex:
            palette = gdal.ColorTable()
            for entry in provider.colorTable(number):
                palette.SetColorEntry(int(entry.value), entry.color.getRgb())
                # A TIFF's palette has no alpha.
                if not entry.color.alpha():
                    band.SetNoDataValue(entry.value)
            band.SetColorTable(palette)
        # QGIS and GDAL number the later ones differently.
        elif colour <= gdal.GCI_AlphaBand:
            band.SetColorInterpretation(colour)
        if provider.sourceHasNoDataValue(number):
            band.SetNoDataValue(provider.sourceNoDataValue(number))

    def _read(self, piece: QgsRectangle, size: tuple[int, int], feedback: QgsRasterBlockFeedback) -> list[bytes]:
        """Each band, or a picture's BGRA. A picture of a single colour is a server's blank, and stays a gap."""
        gdal.ErrorReset()
        numbers = [1] if self._is_picture else range(1, self._provider.bandCount() + 1)
        # `data` points into the block, which must therefore outlive it.
        blocks = [self._provider.block(number, piece, *size, feedback) for number in numbers]
        bands = [bytes(block.data()) for block in blocks]
        if self._is_picture:
            return [] if bands[0] == bands[0][:4] * (len(bands[0]) // 4) else bands
        # Bands may have no value for a gap, and would show it as black ground. QGIS 3.22 leaves the error to GDAL.
        has_failed = gdal.GetLastErrorType() >= gdal.CE_Failure or not all(block.isValid() for block in blocks)
        if has_failed and not feedback.isCanceled():
            raise PluginError(
                f"Part of {self.name} cannot be read. Is its file cut short, or did its server fail?",
                "\n".join([*feedback.errors(), gdal.GetLastErrorMsg()]).strip(),
            )
        return [] if has_failed else bands

    def _write(self, copy: gdal.Dataset, window: tuple[int, ...], bands: list[bytes]) -> None:
        if self._is_picture:
            spacing = {"buf_pixel_space": 4, "buf_line_space": 4 * window[2], "buf_band_space": 1}
            copy.WriteRaster(*window, bands[0], band_list=[3, 2, 1, 4], **spacing)
        else:
            copy.WriteRaster(*window, b"".join(bands))
        copy.FlushCache()
