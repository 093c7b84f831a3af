"""Fit, tune and save the common estimators."""

# exercise versions: >=0.22
# exercise partners: pandas matplotlib

import os

import joblib
from exercise import locked, requested, version
from sklearn import cluster, datasets, decomposition, ensemble, linear_model, metrics
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

os.environ["MPLBACKEND"] = "Agg"

X, y = datasets.load_iris(return_X_y=True)
train, test, known, truth = train_test_split(X, y, stratify=y, random_state=0)
for model in (
    linear_model.LogisticRegression(),
    ensemble.RandomForestClassifier(10, random_state=0),
    ensemble.GradientBoostingClassifier(n_estimators=10, random_state=0),
    KNeighborsClassifier(),
    GridSearchCV(SVC(), {"C": [1, 10]}, cv=2, n_jobs=2, error_score="raise"),
):
    joblib.dump(make_pipeline(StandardScaler(), model).fit(train, known), "model.joblib")
    guesses = joblib.load("model.joblib").predict(test)
    assert metrics.accuracy_score(truth, guesses) > 0.8
assert "precision" in metrics.classification_report(truth, guesses)
for model in (linear_model.LinearRegression(), linear_model.Ridge(), linear_model.Lasso(0.01)):
    assert model.fit(X, y).score(X, y) > 0.8
flat = decomposition.PCA(2).fit_transform(X)
groups = cluster.KMeans(3, n_init=2, random_state=0).fit_predict(flat)
assert metrics.silhouette_score(flat, groups) > 0.4
text = make_pipeline(TfidfVectorizer(), MultinomialNB()).fit(["good film", "bad film"], [1, 0])
assert text.predict(["good"])[0] == 1

if locked("pandas"):
    import pandas

    frame = pandas.DataFrame({"kind": list("abab"), "size": [1.0, None, 3.0, 4.0]})
    steps = [("kind", OneHotEncoder(), ["kind"]), ("size", SimpleImputer(), ["size"])]
    assert ColumnTransformer(steps).fit_transform(frame).shape == (4, 3)
if requested("matplotlib") and version("scikit-learn") >= (1,):
    metrics.ConfusionMatrixDisplay.from_predictions(truth, guesses).figure_.savefig("errors.png")
