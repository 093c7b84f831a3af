"""Cross-validate a boosted classifier."""

from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score
from xgboost import XGBClassifier

features, labels = make_classification(random_state=0)
model = XGBClassifier(n_estimators=3, n_jobs=1)
assert cross_val_score(model, features, labels, cv=2, error_score="raise").mean() > 0.6
