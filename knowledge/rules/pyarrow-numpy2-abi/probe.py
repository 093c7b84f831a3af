"""Turn an array into an Arrow column and back."""

import numpy as np
import pyarrow as pa

assert pa.array(np.arange(4)).to_numpy().sum() == 6
