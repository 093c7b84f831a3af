"""Store embeddings on disk and search them."""

# exercise versions: >=0.4

import chromadb
from chromadb.config import Settings

client = chromadb.PersistentClient(path="store", settings=Settings(anonymized_telemetry=False))
# Embeddings are given throughout, so the default model is never downloaded.
pets = client.get_or_create_collection("pets", metadata={"hnsw:space": "cosine"})
pets.add(
    ids=["1", "2"],
    embeddings=[[1.0, 0.0], [0.0, 1.0]],
    documents=["cat", "dog"],
    metadatas=[{"age": 1}, {"age": 5}],
)
assert pets.count() == 2
assert pets.query(query_embeddings=[[0.1, 0.9]], n_results=1)["documents"] == [["dog"]]
assert pets.get(where={"age": {"$lt": 3}})["ids"] == ["1"]
pets.delete(ids=["1"])
assert client.get_collection("pets").count() == 1
