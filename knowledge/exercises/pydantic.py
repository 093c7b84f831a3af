"""Validate, serialize and describe nested models."""

# exercise versions: >=1.7
# exercise extras: email
# exercise partners: email-validator

import datetime
import unittest
from typing import Dict, List, Optional

import pydantic
from exercise import extra, requested, version


class Layer(pydantic.BaseModel):
    width: int = pydantic.Field(8, gt=0)


class Job(pydantic.BaseModel):
    day: datetime.date
    layers: List["Layer"]
    scores: Optional[Dict[str, float]] = None


job = Job(day="2020-01-02", layers=[{"width": "4"}])
assert job.day.day == 2 and job.layers[0].width == 4
with unittest.TestCase().assertRaises(pydantic.ValidationError):
    Layer(width=0)
if version("pydantic") >= (2,):
    back, schema = Job.model_validate_json(job.model_dump_json()), Job.model_json_schema()
else:
    back, schema = Job.parse_raw(job.json()), Job.schema()
assert back == job and schema["required"] == ["day", "layers"]

if extra("email") or requested("email-validator"):
    User = pydantic.create_model("User", email=(pydantic.EmailStr, ...))
    assert User(email="ada@example.com").email == "ada@example.com"
