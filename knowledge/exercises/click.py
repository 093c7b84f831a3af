"""Run a command line with arguments, options and help."""

# exercise versions: >=7

import click
from click.testing import CliRunner


@click.group()
def tool():
    pass


@tool.command()
@click.argument("name")
@click.option("--steps", default=1, help="How long.")
@click.option("--size", type=click.Choice(["small", "large"]), default="small")
@click.option("--fast", is_flag=True, type=bool)
def train(name, steps, size, fast):
    click.echo(f"{name} {steps} {size} {fast}")


def call(*words):
    return CliRunner().invoke(tool, list(words), catch_exceptions=False)


assert call("train", "net", "--steps", "3", "--fast").output == "net 3 small True\n"
assert "How long." in call("train", "--help").output
assert call("train", "net", "--size", "huge").exit_code == 2
