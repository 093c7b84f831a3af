"""Embed two clusters in a plane."""

# exercise versions: >=0.5

import os

# Compiling takes up to a minute, in every process. The numba exercise covers the compiler.
os.environ["NUMBA_DISABLE_JIT"] = "1"

import numpy as np
import umap

points = np.random.RandomState(0).normal(size=(60, 5))
points[30:] += 3
flat = umap.UMAP(n_neighbors=10, n_epochs=20, random_state=0).fit_transform(points)
assert flat.shape == (60, 2) and np.isfinite(flat).all()
assert np.linalg.norm(flat[:30].mean(axis=0) - flat[30:].mean(axis=0)) > 1
