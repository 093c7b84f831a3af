"""Write a workbook and read it back."""

import io

import pandas

workbook = io.BytesIO()
pandas.DataFrame({"a": [1]}).to_excel(workbook, engine="openpyxl")
assert list(pandas.read_excel(io.BytesIO(workbook.getvalue()))["a"]) == [1]
