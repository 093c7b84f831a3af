"""Minimize a function, and tune an estimator."""

# exercise versions: >=0.8

from sklearn.datasets import load_iris
from sklearn.svm import SVC
from skopt import BayesSearchCV, gp_minimize
from skopt.space import Categorical, Integer, Real

space = [Real(-2, 2), Integer(1, 4), Categorical(["a", "b"])]
budget = {"n_calls": 6, "n_initial_points": 4, "n_points": 200, "n_restarts_optimizer": 1}
result = gp_minimize(lambda point: point[0] ** 2 + point[1], space, random_state=0, **budget)
assert len(result.x_iters) == 6 and 1 <= result.fun < 8

search = BayesSearchCV(SVC(), {"C": Real(0.5, 10, "log-uniform")}, n_iter=3, cv=2, random_state=0)
assert search.fit(*load_iris(return_X_y=True)).best_score_ > 0.8
