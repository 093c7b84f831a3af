"""Turn an array into NumPy's."""

import pyarrow

assert pyarrow.array([1, 2]).to_numpy().sum() == 3
