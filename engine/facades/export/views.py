"""A survey's walls as if seen from straight ahead."""

from collections.abc import Iterable
from pathlib import Path

from ...io.photos.copies import save_rectified
from ...io.photos.reading import read_again
from ..geometry.quads import ordered
from ..geometry.rectify import VIEW_PX, rectified
from ..survey.layers import Feature
from ..survey.reading import Survey, camera_of, grouped, quads_of


def write_views(survey: Survey, photos: Iterable[Feature], folder: Path) -> None:
    """A JPEG for each wall of each photo."""
    windows = survey.windows_by_photo()
    for photo in photos:
        if photo["width"] and (own := windows[photo["photo_id"]]):
            picture = read_again(file := survey.file(photo), VIEW_PX, camera_of(photo).size)
            for wall, some in grouped(own, "wall").items():
                view = rectified(picture, ordered(quads_of(some)), photo["field_of_view"])
                save_rectified(view, folder / f"{photo['photo_id']} {file.stem[:60]} wall {wall}.jpg", photo["model"])
