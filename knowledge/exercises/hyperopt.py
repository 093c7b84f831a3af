"""Search a mixed space with the tree of Parzen estimators."""

# exercise versions: >=0.2.5

import os

from hyperopt import STATUS_OK, Trials, fmin, hp, space_eval, tpe

# A seed that does not depend on which kind of generator the release takes.
os.environ["HYPEROPT_FMIN_SEED"] = "1"
space = {
    "x": hp.uniform("x", -5, 5),
    "rate": hp.loguniform("rate", -5, 0),
    "layers": hp.quniform("layers", 1, 4, 1),
    "kind": hp.choice("kind", ["a", "b"]),
}
trials = Trials()
best = fmin(
    lambda point: {"loss": point["x"] ** 2, "status": STATUS_OK},
    space,
    algo=tpe.suggest,
    max_evals=30,
    trials=trials,
)
assert len(trials.losses()) == 30 and min(trials.losses()) < 4
assert space_eval(space, best)["kind"] in ("a", "b")
