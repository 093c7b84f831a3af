"""Choose a style."""

import matplotlib.style

matplotlib.style.use("seaborn-whitegrid")
