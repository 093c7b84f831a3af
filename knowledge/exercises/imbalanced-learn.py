"""Balance two classes, alone and in a pipeline."""

# exercise versions: >=0.7
# exercise partners: pandas

import numpy as np
from exercise import locked
from imblearn.combine import SMOTETomek
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

y = np.array([0] * 80 + [1] * 20)
X = np.random.RandomState(0).normal(size=(100, 3)) + 3 * y[:, None]
for sampler in (SMOTE, RandomOverSampler, RandomUnderSampler, SMOTETomek):
    assert sampler(random_state=0).fit_resample(X, y)[1].mean() == 0.5
pipeline = make_pipeline(SMOTE(random_state=0), LogisticRegression())
assert cross_val_score(pipeline, X, y, cv=2, error_score="raise").mean() > 0.8
assert BalancedRandomForestClassifier(5, random_state=0).fit(X, y).score(X, y) > 0.8

if locked("pandas"):
    import pandas

    frame = pandas.DataFrame(X, columns=list("abc"))
    assert SMOTE(random_state=0).fit_resample(frame, pandas.Series(y))[0].shape == (160, 3)
