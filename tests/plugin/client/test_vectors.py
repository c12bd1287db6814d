import json

import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)

SQUARE = {"type": "Polygon", "coordinates": [[[3, 55], [3.001, 55], [3, 55.001], [3, 55]]]}


def geojson(path, ids, properties):
    features = [{"type": "Feature", "id": key, "properties": properties, "geometry": SQUARE} for key in ids]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def saved(vectors, folder, crs="EPSG:4326", box=()):
    vectors.save(
        folder / "copy.gpkg", "footprints", QgsCoordinateReferenceSystem(crs), QgsRectangle(*box), lambda: False
    )
    file = gdal.OpenEx(str(folder / "copy.gpkg"))
    return [feature.items() for feature in file.GetLayer()]


def copied(source, folder, *where):
    from mansard.plugin.client.vectors import Vectors

    return saved(Vectors(QgsVectorLayer(str(source))), folder, *where)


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


def test_selected_features_keep_their_geojson_id(tmp_path):
    from mansard.plugin.processing.parameters import Values
    from mansard.plugin.processing.roofs import RoofsAlgorithm

    layer, project = QgsVectorLayer(str(geojson(tmp_path / "a.geojson", [7, 9, 11], {"n": 1}))), QgsProject()
    project.addMapLayer(layer).selectByIds([9])
    (context := QgsProcessingContext()).setProject(project)
    chosen = {"FOOTPRINTS": QgsProcessingFeatureSourceDefinition(layer.id(), True)}
    (algorithm := RoofsAlgorithm(None)).initAlgorithm()
    assert saved(Values(algorithm, chosen, context).footprints(), tmp_path) == [{"n": 1, "id": 9}]


@pytest.mark.parametrize(
    ("longitudes", "crs", "box", "count"),
    [
        ([179.999, -179.999, 180.002], "EPSG:4326", (179.99, -16.81, 180.01, -16.79), 3),
        ([179.999, -179.999], "EPSG:32760", (819_000, 8_139_000, 821_000, 8_141_000), 2),
        ([185], "EPSG:4326", (-175.01, -16.81, -174.99, -16.79), 1),
        ([3, 4], "EPSG:4326", (2.99, -16.81, 3.01, -16.79), 1),
    ],
)
def test_a_box_loses_no_footprints_beyond_180_degrees(tmp_path, longitudes, crs, box, count):
    rings = [[[x, -16.8], [x + 1e-4, -16.8], [x, -16.7999], [x, -16.8]] for x in longitudes]
    features = [{"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}} for ring in rings]
    (path := tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert len(copied(path, tmp_path, crs, box)) == count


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
