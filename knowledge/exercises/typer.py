"""Run a command line with arguments, options and help."""

# exercise versions: >=0.3

import enum
from typing import Optional

import typer
from typer.testing import CliRunner

app = typer.Typer()


class Size(str, enum.Enum):
    small = "small"
    large = "large"


@app.command()
def train(
    name: str = typer.Argument(..., help="The model."),
    steps: int = typer.Option(1, "--steps", "-s", help="How long."),
    size: Size = Size.small,
    note: Optional[str] = None,
    fast: bool = False,
):
    typer.echo(f"{name} {steps} {size.value} {note} {fast}")


@app.command()
def status():
    typer.echo("idle")


def call(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False)


assert call("train", "net").output == "net 1 small None False\n"
assert (
    call("train", "net", "-s", "3", "--size", "large", "--fast").output == "net 3 large None True\n"
)
assert "status" in call("--help").output
assert "How long." in call("train", "--help").output
assert call("train").exit_code == 2
