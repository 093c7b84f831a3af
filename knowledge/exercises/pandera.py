"""Validate tables against schemas."""

# exercise versions: >=0.6
# exercise needs: pandas

import unittest

import pandas
from exercise import version
from pandera.errors import SchemaErrors
from pandera.typing import Series

if version("pandera") >= (0, 24):
    import pandera.pandas as pandera
else:
    import pandera

frame = pandas.DataFrame({"kind": list("aba"), "value": [1, 2, 3]})
schema = pandera.DataFrameSchema(
    {
        "kind": pandera.Column(str, pandera.Check.isin(["a", "b"])),
        "value": pandera.Column(float, pandera.Check.greater_than(0), coerce=True),
    }
)
assert schema.validate(frame)["value"].dtype == "float64"
with unittest.TestCase().assertRaises(SchemaErrors) as raised:
    schema.validate(frame.assign(value=[1, -2, 3]), lazy=True)
assert len(raised.exception.failure_cases) == 1


class Rows(pandera.DataFrameModel if version("pandera") >= (0, 14) else pandera.SchemaModel):
    kind: Series[str]
    value: Series[int] = pandera.Field(ge=1)


assert len(Rows.validate(frame)) == 3
