"""Draw the common statistical charts from a table."""

# exercise versions: >=0.11

import os

os.environ["MPLBACKEND"] = "Agg"

import matplotlib.pyplot as plt
import numpy as np
import pandas
import seaborn as sns

frame = pandas.DataFrame(np.random.RandomState(0).normal(size=(40, 2)), columns=["x", "y"])
frame["kind"], frame["step"] = ["a", "b"] * 20, np.arange(40) // 8
sns.set_theme()
figure, axes = plt.subplots(3, 3)
drawn = [
    sns.scatterplot(data=frame, x="x", y="y", hue="kind", ax=axes[0, 0]),
    sns.lineplot(data=frame, x="step", y="y", hue="kind", ax=axes[0, 1]),
    sns.histplot(data=frame, x="x", kde=True, ax=axes[0, 2]),
    sns.kdeplot(data=frame, x="x", ax=axes[1, 0]),
    sns.boxplot(data=frame, x="kind", y="y", ax=axes[1, 1]),
    sns.barplot(data=frame, x="kind", y="y", ax=axes[1, 2]),
    sns.violinplot(data=frame, x="kind", y="y", ax=axes[2, 0]),
    sns.regplot(data=frame, x="x", y="y", n_boot=10, ax=axes[2, 1]),
    sns.heatmap(frame[["x", "y"]].corr(), annot=True, ax=axes[2, 2]),
]
assert all(chart.has_data() for chart in drawn)
figure.savefig("charts.png")
grid = sns.pairplot(frame, vars=["x", "y"], hue="kind")
grid.savefig("pairs.png")
assert grid.axes.shape == (2, 2)
