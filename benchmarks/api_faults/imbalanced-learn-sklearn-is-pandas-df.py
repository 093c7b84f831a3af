"""Balance two classes with SMOTE."""

import numpy as np
from imblearn.over_sampling import SMOTE

X = np.random.default_rng(0).normal(size=(60, 3))
y = np.array([0] * 50 + [1] * 10)
_, balanced = SMOTE(random_state=0).fit_resample(X, y)
assert np.bincount(balanced).tolist() == [50, 50]
