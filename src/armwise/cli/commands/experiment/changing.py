"""The commands that change a running experiment."""

from typing import Annotated

import typer

from armwise.cli.commands.experiment import shared
from armwise.cli.commands.experiment.shared import STORE, Arm, Name, Store, changing, from_json, opened, say
from armwise.cli.options import Json, option, passed_on, run_policy_files
from armwise.errors import InputError

commands = typer.Typer()


@commands.command()
def add_arm(
    name: Name,
    arm: Arm,
    value: Annotated[float | None, option("NUMBER", "Its worth per success.")] = None,
    share: Annotated[float | None, option("SHARE", "Its part of a fixed split.")] = None,
    features: Annotated[str | None, option("JSON", 'What is known of it: {"price": 20}')] = None,
    policy_file: shared.PolicyFile = None,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Add an arm. The others keep their history."""
    run_policy_files(policy_file)
    with changing(store, name, as_json, f"Added {arm}.") as experiment:
        experiment.add_arm(arm, value, share, from_json("--features", features))


@commands.command()
def pause(name: Name, arm: Arm, store: Store = STORE, as_json: Json = False) -> None:
    """Stop serving an arm for now."""
    with changing(store, name, as_json, f"Paused {arm}.") as experiment:
        experiment.pause(arm)


@commands.command()
def resume(name: Name, arm: Arm, store: Store = STORE, as_json: Json = False) -> None:
    """Serve a paused arm again."""
    with changing(store, name, as_json, f"Resumed {arm}.") as experiment:
        experiment.resume(arm)


@commands.command()
def retire(name: Name, arm: Arm, store: Store = STORE, as_json: Json = False) -> None:
    """Stop serving an arm for good."""
    with changing(store, name, as_json, f"Retired {arm}.") as experiment:
        experiment.retire(arm)


@commands.command()
def roll_out(
    name: Name,
    arm: Annotated[str | None, typer.Argument(metavar="[ARM]")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to experimenting.")] = False,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Serve one arm to every unit."""
    if undo == (arm is not None):
        raise InputError("Name the arm to roll out, or give --undo.")
    with changing(store, name, as_json, "The roll-out is undone." if undo else f"Rolled out {arm}.") as experiment:
        experiment.roll_out(arm)


@commands.command()
def set_shares(
    name: Name, shares: Annotated[str, typer.Argument(metavar="S,S,...")], store: Store = STORE, as_json: Json = False
) -> None:
    """Change a fixed split. Units keep their arms."""
    with changing(store, name, as_json, "Changed the shares.") as experiment:
        experiment.set_shares(shares)


@commands.command()
def set_traffic(
    name: Name, traffic: Annotated[str, typer.Argument(metavar="SHARE")], store: Store = STORE, as_json: Json = False
) -> None:
    """Change the part of the units that take part, as 0.1 or 10%. Those enrolled stay."""
    with changing(store, name, as_json, f"The traffic is now {traffic}.") as experiment:
        experiment.set_traffic(traffic)


@commands.command()
def force(
    name: Name,
    unit: shared.Unit,
    arm: Annotated[str | None, typer.Argument(metavar="[ARM]")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Treat the unit like any other again.")] = False,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Show a tester an arm, without enrolling them."""
    if undo == (arm is not None):
        raise InputError("Name the arm to show, or give --undo.")
    with opened(store, name) as experiment:
        experiment.force(unit, arm)
    text = f"{unit} is not forced." if undo else f"{unit} gets {arm}, and is not counted."
    say(as_json, {"unit": unit, "arm": arm}, text)


@commands.command()
def set_window(
    name: Name, window: Annotated[str, typer.Argument(metavar="TIME")], store: Store = STORE, as_json: Json = False
) -> None:
    """Lengthen the window. Late rewards inside the new one then count."""
    with changing(store, name, as_json, f"Rewards now count for {window}.") as experiment:
        experiment.set_window(window)


@commands.command()
def adjust(
    name: Name,
    min_duration: Annotated[str | None, option("TIME", shared.MIN_DURATION)] = None,
    floor: Annotated[str | None, option("SHARE", shared.FLOOR)] = None,
    holdback: Annotated[str | None, option("SHARE", shared.HOLDBACK)] = None,
    effect: shared.Effect = None,
    size: shared.Size = None,
    sticky: shared.Sticky = None,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Change a setting, such as the least duration, or plan an end."""
    settings = passed_on(locals(), "name")
    if all(setting is None for setting in settings.values()):
        raise InputError("Give --min-duration, --floor, --holdback, --sticky, --effect or --size.")
    with changing(store, name, as_json, f"Adjusted {name}.") as experiment:
        experiment.adjust(**settings)
