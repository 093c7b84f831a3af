"""Run jobs in parallel, cache a function and save a value."""

# exercise versions: >=0.14
# exercise partners: numpy

import joblib
from exercise import locked


def square(x):
    return x * x


for kind in ("processes", "threads"):
    assert joblib.Parallel(2, prefer=kind)(joblib.delayed(square)(x) for x in (2, 3)) == [4, 9]
cached = joblib.Memory("cache", verbose=0).cache(square)
assert cached(4) == cached(4) == 16
joblib.dump({"a": 1}, "value.joblib", compress=3)
assert joblib.load("value.joblib") == {"a": 1}

if locked("numpy"):
    import numpy

    joblib.dump(numpy.arange(5), "array.joblib")
    assert joblib.load("array.joblib").sum() == 10
    assert joblib.load("array.joblib", mmap_mode="r").sum() == 10
