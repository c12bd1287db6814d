"""Surveys whose windows are known, with no network in the way."""

import sqlite3
from contextlib import closing

import numpy as np
import PIL.Image
import shapely
from mansard.engine.facades import pipeline
from mansard.engine.facades.predictor import WindowPredictor
from street import beside, tags

SIZE, FOCAL_PX = (400, 300), 325
"""A phone's usual lens."""


def edit(path, script):
    """As ogrinfo or DB Manager would."""
    with closing(sqlite3.connect(path)) as database:
        for name in "ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY":
            database.create_function(name, 1, lambda _: 0)
        database.executescript(script)


def rows(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


def quads_at(easts, north, camera_east=0, heights=(1,)):
    """Windows 1 m wide, at so many metres east on a wall so far north of a camera that looks north."""
    corners = np.array([(-0.5, -0.7), (-0.5, 0.7), (0.5, 0.7), (0.5, -0.7)])
    middles = np.array([(east - camera_east, -up) for up in heights for east in easts]).reshape(-1, 1, 2)
    return (middles + corners) * FOCAL_PX / north + np.divide(SIZE, 2)


class Model:
    """Finds the windows that it was told of, in photos that it has saved."""

    def __init__(self, monkeypatch):
        self.quads, self.name, self.read = {}, "first", 0
        monkeypatch.setattr(WindowPredictor, "windows_of", lambda _, photo: self._windows_of(photo))
        monkeypatch.setattr(pipeline, "model_name", lambda _: self.name)

    def _windows_of(self, photo):
        self.read += 1
        quads = self.quads[round(photo.image[..., 0].mean() / 10)]
        quads = quads if photo.camera.is_panorama else quads * photo.size[0] / SIZE[0]
        return quads, np.full(len(quads), 0.9)

    def save(self, path, quads, east=None, heading=0):
        """Its red tells which photo it is. Returns its key in `quads`."""
        self.quads[key := len(self.quads)] = quads
        pixels = np.random.default_rng(key).integers(0, 255, (12, 16, 3), np.uint8)
        pixels[..., 0] = 10 * key
        path.parent.mkdir(parents=True, exist_ok=True)
        exif = tags() if east is None else tags(beside(east, 0), heading)
        PIL.Image.fromarray(pixels).resize(SIZE).save(path, exif=exif, quality=95)
        return key


def wkb_blob(shape):
    return f"X'{(b'GP' + bytes([0, 1]) + (0).to_bytes(4, 'little') + shapely.to_wkb(shape)).hex()}'"
