"""Gathers the commands, and turns bad input into a one-line message with exit status 2."""

import gc
import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, NoReturn, cast

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

import armwise
from armwise.cli.commands import analyze, compile, evaluate, experiment, plan, policies, serve, simulate, tour
from armwise.cli.output import allow_any_character
from armwise.errors import InputError
from armwise.naming import options_labelled

UsageError: Any = typer.BadParameter.__base__  # No public name for it is common to the versions of Typer.
INTERRUPTED = 130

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


app.command(epilog=simulate.EXAMPLES)(simulate.simulate)
app.command()(policies.policies)
app.command()(analyze.analyze)
app.command()(plan.plan)
app.command()(evaluate.evaluate)
app.command()(serve.serve)
app.command("compile")(compile.compile_policies)
app.command()(tour.tour)
app.add_typer(experiment.group, name="experiment")


def _refuse_repeats(
    command: TyperCommand | TyperGroup, arguments: list[str], parent: typer.Context | None = None
) -> None:
    """Typer would silently keep the last of an option's values. One that may be repeated is declared as a list."""
    context = typer.Context(command, parent, resilient_parsing=True, **command.context_settings)
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for option, count in Counter(given).items():
        if count > 1 and isinstance(option, TyperOption) and not option.multiple:
            if option.secondary_opts:
                raise InputError(f"Give only one of {option.opts[0]} and {option.secondary_opts[0]}, once.")
            if not option.is_flag:
                raise InputError(f"{option.opts[0]} is given {count} times, but takes one value. Give it once.")
    if isinstance(command, TyperGroup) and rest and rest[0] in command.commands:
        _refuse_repeats(cast(TyperCommand, command.commands[rest[0]]), rest[1:], context)


def _flags(command: TyperCommand | TyperGroup) -> Iterator[tuple[str, str]]:
    """Each keyword that the command or any command under it takes as a flag, with that flag."""
    for flag in (flag for option in command.params for flag in option.opts if flag.startswith("--")):
        yield flag[2:].replace("-", "_"), flag
    for inner in getattr(command, "commands", {}).values():
        yield from _flags(inner)


def _labels(root: TyperGroup, arguments: list[str]) -> dict[str, str]:
    """What messages call each keyword. Advice may name another command's flag, but an argument has none."""
    command: TyperCommand | TyperGroup = root
    for word in arguments:
        command = getattr(command, "commands", {}).get(word, command)
    if command.name == "serve":  # Its messages are for those who call over HTTP.
        return {}
    positional = {option.name for option in command.params if not isinstance(option, TyperOption)}
    return {keyword: flag for keyword, flag in _flags(root) if keyword not in positional} | dict(_flags(command))


def main() -> None:
    gc.set_threshold(50_000)  # Importing and compiling make many objects that all stay.
    allow_any_character()
    command = cast(TyperGroup, typer.main.get_command(app))
    with options_labelled(_labels(command, sys.argv[1:])):
        _run(command)


def _run(command: TyperGroup) -> None:
    try:
        _refuse_repeats(command, sys.argv[1:])
        status = command(prog_name="armwise", standalone_mode=False)
    except UsageError as error:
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
