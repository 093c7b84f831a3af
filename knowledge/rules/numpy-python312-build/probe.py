"""Solve a small linear system."""

import numpy as np

assert np.allclose(np.linalg.solve(np.eye(2) * 2, [2, 4]), [1, 2])
