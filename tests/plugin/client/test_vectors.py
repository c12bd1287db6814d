import json

import pytest
from osgeo import gdal
from qgis.core import QgsRectangle, QgsVectorLayer

SQUARE = {"type": "Polygon", "coordinates": [[[3, 55], [3.001, 55], [3, 55.001], [3, 55]]]}


def geojson(path, ids, properties):
    features = [{"type": "Feature", "id": key, "properties": properties, "geometry": SQUARE} for key in ids]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def copied(source, folder):
    from mansard.plugin.client.vectors import Vectors

    layer = QgsVectorLayer(str(source))
    Vectors(layer).save(folder / "copy.gpkg", "footprints", layer.crs(), QgsRectangle(), lambda: False)
    file = gdal.OpenEx(str(folder / "copy.gpkg"))
    return [feature.items() for feature in file.GetLayer()]


@pytest.mark.parametrize(
    ("ids", "properties", "rows"),
    [
        ([2**40, 7], {"n": 1}, [{"n": 1, "id": 2**40}, {"n": 1, "id": 7}]),
        (["way/7"], {}, [{"id": "way/7"}]),
        (["way/7"], {"id": "x"}, [{"id": "x", "feature_id": "way/7"}]),
        ([None], {"n": 1}, [{"n": 1}]),
    ],
)
def test_a_copy_keeps_a_geojson_features_id(tmp_path, ids, properties, rows):
    assert copied(geojson(tmp_path / "a.geojson", ids, properties), tmp_path) == rows


def test_a_copy_keeps_a_geopackages_primary_key(tmp_path):
    source = str(geojson(tmp_path / "a.geojson", [7, 2**40], {}))
    gdal.VectorTranslate(str(tmp_path / "a.gpkg"), source, options="-f GPKG -preserve_fid -lco FID=bag_id")
    assert copied(tmp_path / "a.gpkg", tmp_path) == [{"bag_id": 7}, {"bag_id": 2**40}]


def test_a_layer_with_no_crs_is_refused():
    from mansard.plugin.client.vectors import Vectors
    from mansard.plugin.common import PluginError

    layer = QgsVectorLayer("Polygon", "plots", "memory")
    layer.setCrs(type(layer.crs())())
    with pytest.raises(PluginError, match="plots has no CRS"):
        Vectors(layer)


def test_layers_are_copied_and_a_missing_one_is_refused(tmp_path):
    from mansard.plugin.client.vectors import copy_layers
    from mansard.plugin.common import PluginError

    gdal.VectorTranslate(str(source := tmp_path / "a.gpkg"), str(geojson(tmp_path / "a.geojson", [7, 9], {})))
    copy_layers(source, ["a"], tmp_path / "b.gpkg")
    assert QgsVectorLayer(str(tmp_path / "b.gpkg")).featureCount() == 2
    with pytest.raises(PluginError, match="no layer faces"):
        copy_layers(source, ["a", "faces"], tmp_path / "c.gpkg")
