"""Build, save and search vector indexes."""

# exercise versions: >=1.7
# exercise partners: numpy

import faiss
import numpy as np

vectors = np.random.RandomState(0).normal(size=(400, 16)).astype("float32")
faiss.normalize_L2(vectors)
for kind in ("Flat", "IVF4,Flat", "HNSW16"):
    index = faiss.index_factory(16, kind)
    index.train(vectors)
    index.add(vectors)
    faiss.write_index(index, "vectors.index")
    _, nearest = faiss.read_index("vectors.index").search(vectors[:3], 2)
    assert nearest[:, 0].tolist() == [0, 1, 2]
named = faiss.IndexIDMap(faiss.IndexFlatIP(16))
named.add_with_ids(vectors, np.arange(400, dtype="int64") + 1000)
assert named.search(vectors[:1], 1)[1][0, 0] == 1000
