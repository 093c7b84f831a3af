"""Average a column by group."""

import pandas as pd

table = pd.DataFrame({"label": ["a", "b", "a"], "loss": [1.0, 2.0, 3.0]})
assert table.groupby("label")["loss"].mean().to_dict() == {"a": 2.0, "b": 2.0}
