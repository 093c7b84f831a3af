"""Options that several commands share, declared once."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from lockgen.cli.terminal import Terminal
from lockgen.inputs.settings import Settings, project_settings
from lockgen.values.cache import Cache, default_cache_dir
from lockgen.workflows.sources import Context

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def many(*names: str, metavar: str, help: str) -> Decorator:
    return click.option(*names, multiple=True, metavar=metavar, help=help)


def flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, help=help)


def _day(context: click.Context, parameter: click.Parameter, value: str | None) -> date | None:
    try:
        return datetime.fromisoformat(value).date() if value else None
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a date like 2024-03-11") from None


as_json = flag("--json", "as_json", help="Print the report as JSON.")
as_of = click.option(
    "--as-of",
    "--exclude-newer",
    "as_of",
    metavar="DATE",
    callback=_day,
    help="Ignore later uploads.",
)
machine = together(
    click.option("--python", metavar="X.Y", help="Override the target's Python."),
    click.option("--gpu", metavar="NAME", help="Override its GPU: T4, A100, sm_86, ..."),
    click.option("--cuda", metavar="X.Y", help="Override the newest CUDA it runs."),
    click.option("--driver", metavar="N", help="Override its NVIDIA driver."),
)
target = together(
    click.option("-t", "--target", metavar="NAME|FILE", help="See `lockgen targets list`."), machine
)
rule_folders = many("--rules", metavar="DIR", help="A further folder of rules.")
no_rules = flag("--no-rules", help="Use no existing rule.")
rules = together(
    many("--code", metavar="PATH", help="Your script, notebook or folder, for rules to read."),
    rule_folders,
    many("--ignore-rule", "ignore_rules", metavar="ID", help="Leave one rule out."),
    no_rules,
)
indexes = together(
    click.option("-i", "--index-url", metavar="URL", help="In place of pip's default index."),
    many("--extra-index-url", "extra_index_urls", metavar="URL", help="A further index."),
    many("-f", "--find-links", metavar="URL|DIR", help="A flat list of files."),
)
time_limit = click.option(
    "--time-limit",
    type=click.FloatRange(min=0, min_open=True),
    default=900,
    metavar="SECONDS",
    help="For each import, the smoke train and the probe [900].",
)
require_gpu = flag("--require-gpu", help="Refuse to fall back to the CPU.")
running = together(
    click.option("--probe", metavar="SCRIPT", help="Your own check, run after the smoke train."),
    require_gpu,
    flag("--ddp", help="Also train in two processes."),
    time_limit,
)
budget = together(
    click.option("--repair-trials", type=click.IntRange(1), default=40, metavar="N", help="[40]"),
    click.option(
        "--repair-minutes", type=click.FloatRange(0), default=30, metavar="N", help="[30]"
    ),
)
cache = together(
    click.option(
        "--cache-dir", type=PATH, envvar="LOCKGEN_CACHE_DIR", help="Or LOCKGEN_CACHE_DIR."
    ),
    flag("--offline", help="Use only the cache."),
)


def settings_from(options: dict[str, Any]) -> Settings:
    return Settings(**{k: v for k, v in options.items() if k in Settings.__struct_fields__})


def context_from(options: dict[str, Any]) -> Context:
    folder = options["cache_dir"] or project_settings(Path()).cache_dir or default_cache_dir()
    terminal = click.get_current_context().ensure_object(Terminal)
    return Context(Cache(Path(folder).expanduser().resolve()), terminal, options["offline"])
