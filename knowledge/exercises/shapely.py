"""Combine, measure and serialise shapes."""

# exercise versions: >=1.7
# exercise partners: numpy

from exercise import locked
from shapely import affinity, wkb, wkt
from shapely.geometry import LineString, MultiPolygon, Point, Polygon, box, mapping, shape
from shapely.ops import unary_union

square = Polygon([(0, 0), (2, 0), (2, 2), (0, 2)])
assert square.contains(Point(1, 1))
assert 3.1 < Point(0, 0).buffer(1).area < 3.2
assert square.intersection(LineString([(-1, 1), (3, 1)])).length == 2
assert unary_union([square, affinity.translate(square, 1)]).area == 6
assert MultiPolygon([square, box(5, 5, 6, 6)]).area == 5
for copy in (wkt.loads(square.wkt), wkb.loads(square.wkb), shape(mapping(square))):
    assert copy.equals(square)

if locked("numpy"):
    import numpy

    assert Polygon(numpy.array(square.exterior.coords)).area == 4
