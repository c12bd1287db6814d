import pytest
import shapely
from exports import save_roofs

X, Y = 500_000, 6_100_000


def _faces(x, *rings):
    return [shapely.Polygon([(X + x + east, Y + north) for east, north in ring]) for ring in rings]


@pytest.fixture(scope="session")
def houses():
    """Three of 12 by 8 m, with ridges that run east: gabled, hipped and gabled."""
    gabled = [(0, 0), (12, 0), (12, 4), (0, 4)], [(0, 4), (12, 4), (12, 8), (0, 8)]
    long_sides = [(0, 0), (12, 0), (8, 4), (4, 4)], [(4, 4), (8, 4), (12, 8), (0, 8)]
    hipped = *long_sides, [(0, 0), (4, 4), (0, 8)], [(12, 0), (12, 8), (8, 4)]
    return [_faces(0, *gabled), _faces(20, *hipped), _faces(40, *gabled)]


@pytest.fixture
def roofs(tmp_path, houses):
    """As 0.3.0 wrote them, with the first accepted and the last rejected, and with a user's columns."""
    columns = {"parcel": ["007", "[1]", "x"], "Eigentümer name": ['=1+1, "屋"\n<script>', None, "gone"]}
    return save_roofs(tmp_path / "roofs é.gpkg", houses, review=["accepted", None, "rejected"], **columns)
