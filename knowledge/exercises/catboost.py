"""Train, save and load boosted trees on a table with a categorical column."""

# exercise versions: >=0.24
# exercise partners: scikit-learn

import numpy as np
import pandas
from catboost import CatBoostClassifier, CatBoostRegressor, Pool
from exercise import requested

X = np.random.RandomState(0).normal(size=(200, 2))
y = (X[:, 0] > 0).astype(int)
frame = pandas.DataFrame(X, columns=["a", "b"]).assign(kind=["u", "v"] * 100)
settings = {"iterations": 10, "learning_rate": 0.5, "thread_count": 1, "verbose": False}
pool = Pool(frame, y, cat_features=["kind"])
model = CatBoostClassifier(**settings).fit(pool, eval_set=pool)
assert model.get_feature_importance().argmax() == 0
model.save_model("model.cbm")
assert (CatBoostClassifier().load_model("model.cbm").predict(frame) == y).mean() > 0.9
assert CatBoostRegressor(**settings).fit(X, y).score(X, y) > 0.5

if requested("scikit-learn"):
    from sklearn.model_selection import cross_val_score

    scores = cross_val_score(CatBoostClassifier(**settings), X, y, cv=2, error_score="raise")
    assert scores.mean() > 0.8
