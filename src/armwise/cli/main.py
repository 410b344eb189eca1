"""Gathers the commands, and turns bad input into a one-line message with exit status 2."""

import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

import armwise
from armwise.cli import commands
from armwise.errors import InputError

INTERRUPTED = 130
ORDER = ("simulate", "policies", "analyze", "plan", "evaluate", "serve")  # In the help.

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"max_content_width": 120, "help_option_names": ["--help", "-h"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"armwise {armwise.__version__}")
        raise typer.Exit


@app.callback()
def _armwise(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Multi-armed bandits: simulate policies, analyze results, plan a design, run it live, evaluate logs."""


def _place(name: str) -> int:
    return ORDER.index(name) if name in ORDER else len(ORDER)


for name in sorted((module.name for module in pkgutil.iter_modules(commands.__path__)), key=_place):
    import_module(f"{commands.__name__}.{name}").register(app)


def main() -> None:
    gc.set_threshold(50_000)  # Importing and compiling make many objects that all stay.
    try:
        status = app(prog_name="armwise", standalone_mode=False)
    except typer.TyperException as error:
        message, context = error.format_message(), getattr(error, "ctx", None)
        if message.startswith("Usage:"):  # A group was called without a command.
            print(message, file=sys.stderr)
            sys.exit(2)
        _fail(f"{message} See {context.command_path} --help." if context else message, error.exit_code)
    except typer.Abort:
        sys.exit(1)
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("There is not enough memory. Use fewer threads, or a smaller job.", 1)
    if status == INTERRUPTED:
        sys.stdout.flush()
        os._exit(status)  # An ordinary exit would wait for any thread that is compiling.
    gc.freeze()  # Spares a last pass over them all.
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int) -> NoReturn:
    from armwise.report.numbers import inert

    print(f"Error: {inert(' '.join(message.splitlines()))}", file=sys.stderr)
    sys.exit(status)
