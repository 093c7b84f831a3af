"""Convert a column that may hold text."""

import pandas

assert list(pandas.to_numeric(["a"], errors="ignore")) == ["a"]
