"""Mine association rules, select features and stack classifiers."""

# exercise versions: >=0.18

import os

os.environ["MPLBACKEND"] = "Agg"

import pandas
from exercise import version
from mlxtend.classifier import StackingClassifier
from mlxtend.data import iris_data
from mlxtend.feature_selection import SequentialFeatureSelector
from mlxtend.frequent_patterns import apriori, association_rules, fpgrowth
from mlxtend.plotting import plot_decision_regions
from mlxtend.preprocessing import TransactionEncoder
from sklearn.tree import DecisionTreeClassifier

encoder = TransactionEncoder()
baskets = encoder.fit_transform([["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]])
frame = pandas.DataFrame(baskets, columns=encoder.columns_)
common = apriori(frame, min_support=0.5, use_colnames=True)
assert len(common) == len(fpgrowth(frame, min_support=0.5)) == 3
# These releases require the count.
count = {"num_itemsets": 4} if (0, 23, 2) <= version("mlxtend") < (0, 23, 4) else {}
assert len(association_rules(common, min_threshold=0.9, **count)) == 1

X, y = iris_data()
tree = DecisionTreeClassifier(max_depth=3, random_state=0)
flat = SequentialFeatureSelector(tree, k_features=2, cv=2).fit(X, y).transform(X)
assert StackingClassifier([tree, tree], meta_classifier=tree).fit(flat, y).score(flat, y) > 0.8
plot_decision_regions(flat, y, tree.fit(flat, y)).figure.savefig("regions.png")
