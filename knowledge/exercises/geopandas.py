"""Project, join and store geometries."""

# exercise versions: >=0.10
# exercise partners: matplotlib pyarrow

import os

import geopandas
from exercise import requested, version
from shapely.geometry import box

os.environ["MPLBACKEND"] = "Agg"

places = geopandas.points_from_xy([0.5, 1.5, 5], [0.5, 0.5, 5])
points = geopandas.GeoDataFrame({"visits": [1, 2, 3]}, geometry=places, crs="EPSG:4326")
shapes = [box(0, 0, 1, 1), box(1, 0, 2, 1)]
zones = geopandas.GeoDataFrame({"zone": ["a", "a"]}, geometry=shapes, crs="EPSG:4326")
assert points.to_crs(epsg=3857).buffer(10).area.between(300, 320).all()
assert len(zones.dissolve("zone")) == 1
assert "FeatureCollection" in zones.to_json()
for name, driver in (("zones.shp", "ESRI Shapefile"), ("zones.geojson", "GeoJSON")):
    zones.to_file(name, driver=driver)
    assert geopandas.read_file(name).total_bounds.tolist() == [0, 0, 2, 1]

# Before shapely 2, the spatial index was in an optional package.
if version("shapely") >= (2,) and version("geopandas") >= (0, 12):
    assert geopandas.sjoin(points, zones)["visits"].sum() == 3
if requested("pyarrow"):
    zones.to_parquet("zones.parquet")
    assert len(geopandas.read_parquet("zones.parquet")) == 2
if requested("matplotlib"):
    zones.plot(column="zone").figure.savefig("zones.png")
