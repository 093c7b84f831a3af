"""Write a table through an SQLAlchemy engine and read it back."""

import pandas as pd
from sqlalchemy import create_engine

engine = create_engine("sqlite://")
pd.DataFrame({"feature": [1, 2, 3]}).to_sql("samples", engine, index=False)
assert pd.read_sql("select feature from samples", engine)["feature"].sum() == 6
