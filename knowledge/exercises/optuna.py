"""Tune a function, with the study stored in SQLite."""

# exercise versions: >=2.4
# exercise partners: pandas scikit-learn plotly

import optuna
from exercise import locked, requested, run


def objective(trial):
    x = trial.suggest_float("x", -5, 5)
    trial.suggest_float("rate", 1e-4, 1e-1, log=True)
    loss = (
        x**2 + trial.suggest_int("layers", 1, 3) + len(trial.suggest_categorical("k", ["a", "bb"]))
    )
    trial.report(loss, 0)
    if trial.should_prune():
        raise optuna.TrialPruned
    return loss


storage = "sqlite:///studies.db"
sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=5)
study = optuna.create_study(study_name="tuning", storage=storage, sampler=sampler)
study.optimize(objective, n_trials=12)
assert 2 <= study.best_value < 20
assert optuna.load_study(study_name="tuning", storage=storage).best_params == study.best_params
assert "tuning" in run("optuna", "studies", "--storage", storage)

if locked("pandas"):
    assert len(study.trials_dataframe()) == 12
if locked("scikit-learn"):
    assert "x" in optuna.importance.get_param_importances(study)
if requested("plotly"):
    assert optuna.visualization.plot_optimization_history(study).data
