"""Pass a flag that is declared with a type."""

import click


@click.command()
@click.option("--resume", is_flag=True, type=bool, default=False)
def train(resume):
    return resume


assert train(["--resume"], standalone_mode=False), "the typed flag kept its default"
