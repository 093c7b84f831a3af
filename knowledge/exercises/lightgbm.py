"""Train, save and load boosted trees, natively and through scikit-learn."""

# exercise versions: >=2.3
# exercise partners: scikit-learn pandas

import lightgbm
import numpy as np
from exercise import locked

X = np.random.RandomState(0).normal(size=(200, 3))
y = (X[:, 0] > 0).astype(int)
settings = {"objective": "binary", "num_threads": 1, "verbose": -1}
data, stop = lightgbm.Dataset(X, y), lightgbm.early_stopping(3)
booster = lightgbm.train(settings, data, 10, [data.create_valid(X, y)], callbacks=[stop])
booster.save_model("model.txt")
assert ((lightgbm.Booster(model_file="model.txt").predict(X) > 0.5) == y).mean() > 0.9

if locked("pandas"):
    import pandas

    X = pandas.DataFrame(X, columns=list("abc")).assign(kind=pandas.Categorical(["u", "v"] * 100))
    booster = lightgbm.train(settings, lightgbm.Dataset(X, pandas.Series(y)), 3)
    assert len(booster.predict(X)) == 200
if locked("scikit-learn"):
    from sklearn.model_selection import cross_val_score

    model = lightgbm.LGBMClassifier(n_estimators=10, n_jobs=1)
    assert cross_val_score(model, X, y, cv=2, error_score="raise").mean() > 0.8
    assert model.fit(X, y).predict_proba(X).shape == (200, 2)
    # Arrays are validated by scikit-learn, and tables are not.
    column = y.reshape(-1, 1) * 1.0
    assert lightgbm.LGBMRegressor(n_estimators=20, n_jobs=1).fit(column, y).score(column, y) > 0.5
