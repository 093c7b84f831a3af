"""Draw the common kinds of chart, and save them."""

# exercise versions: >=3.2

import datetime
import os

import matplotlib
import numpy as np

matplotlib.use("Agg")
import matplotlib.pyplot as plt

values = np.random.RandomState(0).rand(10, 10)
plt.style.use("ggplot")
figure = plt.figure(figsize=(9, 6))
plt.subplot(231).plot(values[0], "o-", label=r"$\alpha^2$")
plt.legend()
plt.subplot(232).hist(values.ravel())
plt.yscale("log")
plt.subplot(233).bar(["a", "b"], [1, 2], yerr=0.1)
figure.colorbar(plt.subplot(234).imshow(values, cmap="viridis"))
plt.subplot(235).scatter([datetime.date(2020, 1, d) for d in (1, 9)], [1, 2], c=[0, 1])
figure.add_subplot(236, projection="3d").plot(values[0], values[1], values[2])
figure.tight_layout()
for kind in ("png", "svg", "pdf"):
    figure.savefig("charts." + kind, dpi=50)
    assert os.path.getsize("charts." + kind) > 1000
assert plt.imread("charts.png").shape[:2] == (300, 450)
