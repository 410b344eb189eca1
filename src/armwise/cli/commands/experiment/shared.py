"""The options and steps that the experiment commands share."""

import csv
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from armwise.cli.options import option, print_json, run_policy_files
from armwise.errors import InputError

if TYPE_CHECKING:
    from armwise.live.experiment import Experiment
    from armwise.live.store import store as stores

STORE = "armwise.db"
Store = Annotated[
    str, typer.Option(metavar="FILE|URL", envvar="ARMWISE_STORE", help="A SQLite file, or a postgresql:// URL.")
]
PolicyFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", envvar="ARMWISE_POLICY_FILE", help="A Python file that defines your own policy."),
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The experiment's name.")]
Arm = Annotated[str, typer.Argument(metavar="ARM")]
Unit = Annotated[str, typer.Argument(metavar="UNIT")]
Effect = Annotated[str | None, option("LIFT", "Plan an end: the least lift worth shipping, as 5%.")]
Size = Annotated[int | None, option("N", "Plan an end: the units in all.")]
Sticky = Annotated[str | None, option("TIME|forever", "How long a unit keeps its arm.")]
MIN_DURATION = "No verdict on less time than this; 0 for a short test."
FLOOR = "The traffic that contenders share equally."
HOLDBACK = "The traffic that dropped arms share."


def opened(store: str, name: str, policy_file: Path | None = None) -> "Experiment":
    from armwise.live.experiment import Experiment

    run_policy_files(policy_file)
    return Experiment.open(store, name)


def whole_store(store: str) -> "stores.Store":
    from armwise.live.store import store as stores

    return stores.Store(store, create=False)


def arm_names(text: str) -> list[str]:
    return [name.strip() for name in next(csv.reader([text.replace("\n", " ")], skipinitialspace=True))]


def from_json(option: str, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise InputError(f'{option} takes JSON, such as {{"age": 31, "device": "phone"}}: {error}.') from None


def read_units(units: list[str]) -> list[str]:
    """The units as given, or for `-` those on standard input."""
    from armwise.live.batches import at_most

    if units != ["-"]:
        return units
    try:
        return at_most("units", filter(None, (line.decode("utf-8-sig").strip() for line in sys.stdin.buffer)))
    except UnicodeError:
        raise InputError("The units on standard input are not UTF-8 text. Save them as UTF-8.") from None


def say(as_json: bool, value: Any, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        from armwise.report.terminal import inert

        print(inert(text))


@contextmanager
def changing(store: str, name: str, as_json: bool, text: str) -> Iterator["Experiment"]:
    """Opens an experiment for a change, and says `text` once that is made."""
    with opened(store, name) as experiment:
        yield experiment
        say(as_json, experiment.describe(), text)
