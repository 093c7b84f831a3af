"""Store and search vectors locally, and list a server's collections."""

# exercise versions: >=1.2

from exercise import serve
from qdrant_client import QdrantClient, models

client = QdrantClient(path="store")
client.create_collection("pets", models.VectorParams(size=2, distance=models.Distance.COSINE))
cat = models.PointStruct(id=1, vector=[1.0, 0.0], payload={"pet": "cat"})
dog = models.PointStruct(id=2, vector=[0.0, 1.0], payload={"pet": "dog"})
client.upsert("pets", [cat, dog])
if hasattr(client, "query_points"):
    nearest = client.query_points("pets", query=[0.1, 0.9], limit=1).points
else:
    nearest = client.search("pets", query_vector=[0.1, 0.9], limit=1)
assert [point.payload for point in nearest] == [{"pet": "dog"}]
is_cat = models.FieldCondition(key="pet", match=models.MatchValue(value="cat"))
assert client.count("pets", models.Filter(must=[is_cat])).count == 1
if hasattr(client, "close"):
    client.close()

REPLY = {"result": {"collections": [{"name": "pets"}]}, "status": "ok", "time": 0.1}
remote = QdrantClient(url=serve(lambda method, path, body: REPLY))
assert remote.get_collections().collections[0].name == "pets"
