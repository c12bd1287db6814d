"""When, where and which way a photo was taken."""

from dataclasses import dataclass, replace
from datetime import date, datetime

from pygeomag import GeoMag

FIRST_MODEL_YEAR, MODEL_YEARS = 2010, 5


def declination(position: tuple[float, float], day: date) -> float:
    """Degrees by which a compass points east of true north, by the World Magnetic Model nearest in time."""
    year, newest = day.year + day.timetuple().tm_yday / 366, GeoMag()
    model = GeoMag(base_year=max(int(year), FIRST_MODEL_YEAR)) if year < newest.life_span[0] else newest
    year = min(max(year, FIRST_MODEL_YEAR - MODEL_YEARS), newest.life_span[1] + MODEL_YEARS)
    return float(model.calculate(position[1], position[0], 0, year, allow_date_outside_lifespan=True).d)


@dataclass(frozen=True)
class Capture:
    taken: str | None = None
    """ISO 8601 by the camera's clock, with its zone if the camera gave one."""
    position: tuple[float, float] | None = None
    """Longitude and latitude."""
    heading: float | None = None
    """Of the photo's middle, in degrees clockwise from true north."""
    magnetic_heading: float | None = None
    field_of_view: float | None = None
    """Degrees across the upright photo's width: 360 for a panorama."""
    problem: str | None = None
    """Why there is no position."""

    def with_true_heading(self) -> "Capture":
        """Turns a magnetic heading to true north, which needs a position. A photo with no date counts as today's."""
        if self.heading is not None or self.magnetic_heading is None or not self.position:
            return self
        day = datetime.fromisoformat(self.taken).date() if self.taken else date.today()
        return replace(self, heading=round(self.magnetic_heading + declination(self.position, day), 2) % 360)
