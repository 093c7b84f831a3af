"""Compute with arrays, and save them."""

# exercise versions: >=1.17

import numpy as np

matrix = np.random.default_rng(0).normal(size=(20, 20)) + 10 * np.eye(20)
assert np.allclose(matrix @ np.linalg.solve(matrix, np.ones(20)), 1)
left, scales, right = np.linalg.svd(matrix)
assert np.allclose(left * scales @ right, matrix)
assert np.allclose(np.fft.ifft(np.fft.fft(matrix)).real, matrix)
assert np.allclose(np.polynomial.polynomial.polyfit([0, 1, 2], [1, 3, 5], 1), [1, 2])
assert np.ma.masked_invalid([1.0, np.nan, 3.0]).mean() == 2
np.savez_compressed("arrays.npz", matrix=matrix)
np.testing.assert_array_equal(np.load("arrays.npz")["matrix"], matrix)
np.savetxt("matrix.txt", matrix)
np.testing.assert_allclose(np.loadtxt("matrix.txt"), matrix)
