"""Is a freeze of its own day refused? `python benchmarks/freezes.py [CASE...]`.

Each stack is resolved by metadata alone, as pip would have on that day. Those pins are then locked
today, as a `pip freeze` in an old repository would be. Releases of one day mostly work together, so
each refusal and finding is printed. It is false unless the line that it names fails when it is run.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from locking import NoLock, lock, parse_options

DAYS = {
    "2018-09-01": "3.6",
    "2019-06-01": "3.7",
    "2020-04-01": "3.7",
    "2021-03-01": "3.8",
    "2022-03-01": "3.9",
    "2023-06-01": "3.10",
}
STACKS = {
    "notebook": "jupyter pytest numpy pandas scipy scikit-learn matplotlib seaborn statsmodels",
    "service": "flask gunicorn requests boto3 sqlalchemy pyyaml tqdm pylint flake8 sphinx",
    "vision": "tensorflow keras h5py pillow scikit-image opencv-python imageio numba xgboost",
    "text": "torch torchvision nltk gensim spacy tensorboardx dask plotly lightgbm",
    "training": "pytorch-lightning transformers hydra-core wandb mlflow gym optuna tensorboard",
    "science": "xarray netcdf4 sympy networkx pymc3 bokeh librosa shapely tables pyarrow shap",
    "web": "django celery redis fastapi aiohttp pymongo psycopg2-binary marshmallow gevent twisted",
    "cloud": "google-cloud-storage google-cloud-bigquery grpcio azure-storage-blob awscli paramiko",
    "tools": "black mypy tox nose coverage pre-commit hypothesis cython twine ipdb mock docker",
    "tabular": "catboost imbalanced-learn category-encoders hyperopt umap-learn altair openpyxl",
}
FIRST_DAYS = {"training": "2020-04-01", "web": "2019-06-01", "text": "2019-06-01"}
CASES = {
    f"{name}-{day[:4]}": (name, day)
    for name in STACKS
    for day in DAYS
    if day >= FIRST_DAYS.get(name, "")
}


def findings(case: str, cache: Path) -> list[str]:
    name, day = CASES[case]
    flags = "--python", DAYS[day], "--cache-dir", cache
    with TemporaryDirectory() as scratch:
        folder, plain = Path(scratch), ("--no-rules", "--no-wheel-facts", "--as-of", day)
        pins = lock(folder, STACKS[name].split(), *flags, *plain).pins
        try:
            locked = lock(folder, [f"{name}=={each}" for name, each in pins.items()], *flags)
        except NoLock as refusal:
            return [f"refused: {refusal}"]
    return [f"{each['rule']}: {each['text']}" for each in locked.findings]


def main() -> None:
    options = parse_options(argparse.ArgumentParser(description=__doc__), CASES)
    for case in options.names or CASES:
        try:
            found = findings(case, options.cache_dir) or ["nothing"]
        except NoLock as error:
            found = [f"has no freeze: {error}"]
        print(case, *found, sep="\n    ", flush=True)


if __name__ == "__main__":
    main()
