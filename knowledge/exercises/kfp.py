"""Compile a pipeline of two components."""

# exercise versions: >=1.4

from pathlib import Path

from exercise import run, version
from kfp import compiler, components, dsl


def add(a: int, b: int) -> int:
    return a + b


make = dsl.component if version("kfp") >= (2,) else components.create_component_from_func
step = make(add, base_image="python:3.11")


@dsl.pipeline(name="sums")
def sums(start: int = 1):
    first = step(a=start, b=2)
    step(a=first.output, b=3).set_memory_limit("1G")


compiler.Compiler().compile(sums, "sums.yaml")
assert "add-2" in Path("sums.yaml").read_text()
assert "pipeline" in run("kfp", "--help")
