"""Compile a function, and let it be freed."""

import gc

import numba

print("numba", numba.__version__)


@numba.njit
def double(x):
    return 2 * x


assert double(2) == 4
del double
gc.collect()
