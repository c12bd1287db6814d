"""Times a survey of 1,000 photos of 300 buildings, with the network left out: `python benchmarks/survey.py FOLDER`.

It leaves `survey.gpkg` and `report.html` in the folder, to time the panel and a browser with. The photos are the
street photos of `MANSARD_DATA`, so that the report is as large as a real one, and each is given 30 windows.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import PIL.Image
from mansard import export_windows, extract_windows
from mansard.engine.facades.predictor import WindowPredictor
from mansard.engine.facades.survey.derivation import derive
from mansard.engine.facades.survey.reading import Survey

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))
from street import beside, save_footprints, tags  # noqa: E402

PHOTOS, BUILDINGS, PER_STREET, SIZE = 1000, 300, 30, (1024, 768)
CORNERS = np.array([(0, 0), (0, 70), (50, 70), (50, 0)], float)
QUADS = np.array([CORNERS + (190 + 120 * column, 80 + 120 * row) for row in range(5) for column in range(6)])


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{what}: {time.process_time() - start:.2f} s of CPU")


def main(folder: Path) -> None:
    sources = sorted((ROOT / os.environ.get("MANSARD_DATA", "../shared/data")).glob("facades/street/train/*.webp"))
    places = [(at % PER_STREET * 16, at // PER_STREET * 35) for at in range(BUILDINGS)]
    (photos := folder / "photos").mkdir(parents=True)
    boxes = {f"Street {y // 35 + 1}, no. {x // 16 + 1}": (x - 7, y + 12, x + 7, y + 22) for x, y in places}
    footprints, rng = save_footprints(folder / "buildings.geojson", boxes), np.random.default_rng(0)

    def save(number: int) -> None:
        exif = tags(beside(*rng.normal(places[number % BUILDINGS], 1.5)), rng.normal(0, 5) % 360)
        PIL.Image.open(sources[number % len(sources)]).resize(SIZE).save(photos / f"{number}.jpg", exif=exif)

    for number in range(PHOTOS):
        save(number)
    with patch.object(WindowPredictor, "windows_of", lambda *_: (QUADS, np.ones(len(QUADS)))):
        with timed("A run"):
            print(extract_windows(photos, path := folder / "survey.gpkg", footprints=footprints).outcome())
        save(PHOTOS)
        with timed("An update with one late photo"):
            extract_windows(photos, path, footprints=footprints, update=True)
    for what, numbers in ("Counts after an edit of one photo", [1]), ("Ties and counts of all photos", None):
        with timed(what):
            derive(Survey(path, folder), numbers)
    with timed("The report"):
        export_windows(path, report=folder / "report.html")
    print(f"The report has {(folder / 'report.html').stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
