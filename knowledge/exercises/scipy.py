"""Solve, fit, test and filter, through each main subpackage."""

# exercise versions: >=1.4

import numpy as np
import scipy.cluster.hierarchy
import scipy.io.wavfile
import scipy.sparse.linalg
from scipy import fft, integrate, interpolate, linalg, ndimage, optimize, signal, spatial, stats

points = np.random.RandomState(0).normal(size=(50, 2))
x = np.linspace(0, 1, 64)
assert np.allclose(linalg.solve(2 * np.eye(2), [2, 4]), [1, 2])
sparse = scipy.sparse.csr_matrix(2 * np.eye(3))
assert (sparse @ sparse.T)[1:].sum() == 8
assert np.allclose(scipy.sparse.linalg.spsolve(sparse, np.ones(3)), 0.5)
assert np.allclose(optimize.minimize(optimize.rosen, [0.5, 0.5]).x, 1, atol=0.01)
assert np.allclose(optimize.curve_fit(lambda x, a: a * x, x, 3 * x + 0.001)[0], 3, atol=0.01)
assert np.isclose(integrate.quad(np.sin, 0, np.pi)[0], 2)
assert abs(integrate.solve_ivp(lambda t, y: -y, (0, 1), [1.0]).y[0, -1] - 0.368) < 0.01
assert np.isclose(interpolate.CubicSpline(x, x * x)(0.5), 0.25)
assert np.isclose(stats.norm.cdf(0), 0.5) and np.isclose(scipy.special.expit(0), 0.5)
assert stats.ttest_ind(points[:, 0], points[:, 1] + 3).pvalue < 0.01
assert stats.spearmanr(x, x * x)[0] > 0.99
assert np.allclose(signal.filtfilt(*signal.butter(2, 0.2), np.ones(64)), 1)
assert np.allclose(fft.irfft(fft.rfft(x)), x)
assert ndimage.label(np.eye(3))[1] == 3
assert spatial.cKDTree(points).query(points[7])[1] == 7
assert scipy.cluster.hierarchy.linkage(points, "ward").shape == (49, 4)
scipy.io.savemat("points.mat", {"points": points})
assert np.allclose(scipy.io.loadmat("points.mat")["points"], points)
scipy.io.wavfile.write("ramp.wav", 8000, x)
assert scipy.io.wavfile.read("ramp.wav")[0] == 8000
