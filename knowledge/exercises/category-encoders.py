"""Encode a categorical column, alone and in a pipeline."""

# exercise versions: >=2.2

import category_encoders as ce
import pandas
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

X = pandas.DataFrame({"kind": list("abc") * 20, "size": [0.0, 1.0] * 30})
y = pandas.Series([1, 0, 0, 1, 1, 0] * 10)
for encoder in (
    ce.OrdinalEncoder,
    ce.OneHotEncoder,
    ce.BinaryEncoder,
    ce.TargetEncoder,
    ce.CatBoostEncoder,
    ce.WOEEncoder,
):
    encoded = encoder(cols=["kind"]).fit(X, y).transform(X)
    assert len(encoded.astype(float).drop_duplicates()) == 6
assert make_pipeline(ce.OneHotEncoder(), LogisticRegression()).fit(X, y).score(X, y) > 0.8
