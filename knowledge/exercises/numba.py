"""Compile a loop, a parallel loop and a ufunc."""

# exercise versions: >=0.50

import numba
import numpy as np


@numba.njit
def doubled(values):
    result = np.zeros(len(values))
    for i in range(len(values)):
        result[i] = 2 * values[i]
    return result


@numba.njit(parallel=True)
def total(values):
    result = 0.0
    for i in numba.prange(len(values)):
        result += values[i]
    return result


@numba.vectorize(["float64(float64, float64)"])
def add(a, b):
    return a + b


values = np.arange(5.0)
assert total(doubled(values)) == 20
assert add(values, 1.0).tolist() == [1, 2, 3, 4, 5]
