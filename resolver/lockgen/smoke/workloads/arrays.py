"""Made-up points as NumPy arrays."""

from typing import Any

from lockgen.smoke.run import ROWS, SEED


def point_arrays() -> Any:
    import numpy

    labels = numpy.arange(ROWS) % 2
    features = numpy.random.RandomState(SEED).randn(ROWS, 8) + (2 * labels - 1)[:, None]
    return features.astype("float32"), labels.astype("int32")
