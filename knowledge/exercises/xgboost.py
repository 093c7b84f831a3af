"""Train, save and load boosted trees, natively and through scikit-learn."""

# exercise versions: >=1.0
# exercise partners: scikit-learn pandas

import numpy as np
import xgboost
from exercise import locked

X = np.random.RandomState(0).normal(size=(200, 3))
y = (X[:, 0] > 0).astype(int)
data = xgboost.DMatrix(X, label=y)
settings = {"objective": "binary:logistic", "eval_metric": "logloss", "nthread": 1}
xgboost.train(settings, data, 5, evals=[(data, "train")]).save_model("model.json")
assert ((xgboost.Booster(model_file="model.json").predict(data) > 0.5) == y).mean() > 0.9
assert len(xgboost.cv(settings, data, 2, nfold=2)["test-logloss-mean"]) == 2

if locked("pandas"):
    import pandas

    X = pandas.DataFrame(X, columns=list("abc"))
    assert xgboost.DMatrix(X, label=pandas.Series(y)).feature_names == list("abc")
if locked("scikit-learn"):
    from sklearn.model_selection import GridSearchCV

    model = xgboost.XGBClassifier(n_estimators=5, n_jobs=1)
    search = GridSearchCV(model, {"max_depth": [2, 3]}, cv=2, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.9
    assert search.predict_proba(X).shape == (200, 2)
    assert search.best_estimator_.feature_importances_.argmax() == 0
    search.best_estimator_.save_model("classifier.json")
    model.load_model("classifier.json")
    assert (model.predict(X) == y).mean() > 0.9
    assert xgboost.XGBRegressor(n_estimators=10, n_jobs=1).fit(X, y).score(X, y) > 0.5
