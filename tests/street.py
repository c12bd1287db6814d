"""Rendered street photos with the tags that a phone writes. As a script, it saves a survey for the plugin's tests."""

import json
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pillow_heif
import pyproj
import shapely
from mansard.engine.synthetic.facades import paint_photo, random_walls
from PIL.ExifTags import GPS, IFD, Base

HERE, SIZE = (13.195, 55.698), (1200, 900)
pillow_heif.register_heif_opener()


def beside(east, north, origin=HERE):
    """The place so many metres from here, in degrees."""
    bearing = np.degrees(np.arctan2(east, north))
    return pyproj.Geod(ellps="WGS84").fwd(*origin, bearing, np.hypot(east, north))[:2]


def tags(position=None, heading=None, north="T", orientation=None, more=None):
    exif = PIL.Image.Exif()
    exif.get_ifd(IFD.Exif).update(more or {Base.DateTimeOriginal: "2024:02:06 14:30:05"})
    gps = exif.get_ifd(IFD.GPSInfo)
    for tag, degrees, sides in zip((GPS.GPSLongitude, GPS.GPSLatitude), position or (), ("EW", "NS"), strict=False):
        minutes, seconds = divmod(abs(degrees) * 3600, 60)
        gps.update({tag: (*divmod(minutes, 60), round(seconds, 4)), tag - 1: sides[degrees < 0]})
    if heading is not None:
        gps.update({GPS.GPSImgDirection: heading, GPS.GPSImgDirectionRef: north})
    if orientation:
        exif[Base.Orientation] = orientation
    return exif.tobytes()


def packet(attributes="", elements=""):
    """XMP with these properties."""
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("rdf", "exif", "xmp", "GPano", "drone-dji"))
    return f"<rdf:RDF {spaces}><rdf:Description {attributes}>{elements}</rdf:Description></rdf:RDF>".encode()


def facade(seed=0, columns=(5,), slant=-20, size=SIZE):
    """A photo of a building of three storeys, and its windows' quads."""
    rng = np.random.default_rng(seed)
    walls = random_walls(rng, 3, list(columns), size, slant)
    quads = np.concatenate([wall.quads().reshape(-1, 4, 2) for wall in walls])
    return PIL.Image.fromarray(paint_photo(walls, size, rng)), quads


def save_footprints(path, boxes, origin=HERE):
    """`boxes` are west, south, east and north in metres, by name."""
    features = [
        {
            "type": "Feature",
            "properties": {"name": name, "aspect": 7},
            "geometry": shapely.Polygon(
                [beside(*corner, origin) for corner in shapely.box(*box).exterior.coords]
            ).__geo_interface__,
        }
        for name, box in boxes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def save_survey(folder):
    """Photos 1 to 5: aimed at the school; a corner with a magnetic heading; no tags; cut short; and a HEIC."""
    (photos := folder / "photos" / "dag två").mkdir(parents=True)
    facade(0)[0].save(photos.parent / "1 school.JPG", exif=tags(HERE, 10), quality=90)
    facade(1, (4, 3), 40)[0].save(photos.parent / "2 corner.jpg", exif=tags(beside(40, 0), 300, "M"), quality=90)
    facade(2, (4,), 15)[0].save(photos.parent / "3 no tags.png")
    (photos.parent / "4 cut.jpg").write_bytes((photos.parent / "1 school.JPG").read_bytes()[:9000])
    phone = facade(3, (3,), 10, (600, 800))[0]
    phone.save(photos / "5 phone.HEIC", exif=tags(beside(-30, 5), 180), enc_params={"preset": "ultrafast"})
    save_footprints(folder / "footprints.geojson", {"school": (-8, 15, 12, 27), "depot": (-45, -30, -20, -12)})
    phone.save(folder / "abroad.jpg", exif=tags((-94.3, 39.1), 90))
    return photos.parent


if __name__ == "__main__":
    save_survey(Path(sys.argv[1]))
