"""Write a workbook and read it back."""

import pandas as pd

pd.DataFrame({"label": [0, 1, 1]}).to_excel("labels.xlsx", index=False)
assert pd.read_excel("labels.xlsx")["label"].tolist() == [0, 1, 1]
