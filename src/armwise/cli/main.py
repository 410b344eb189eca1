"""Gathers the commands, and turns bad input into a one-line message with exit status 2."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

import armwise
from armwise.cli import commands
from armwise.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"armwise {armwise.__version__}")
        raise typer.Exit


@app.callback()
def _armwise(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Multi-armed bandits: simulate policies, analyze results, plan a design, run it live, evaluate logs."""


for module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{module.name}").register(app)


def main() -> None:
    try:
        app(prog_name="armwise")
    except (InputError, OSError) as error:
        from armwise.report.terminal import inert

        print(f"Error: {inert(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
