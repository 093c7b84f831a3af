"""Copy a function."""

import dill

assert dill.loads(dill.dumps(lambda x: x + 1))(1) == 2
