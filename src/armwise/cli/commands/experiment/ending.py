"""The commands that end an experiment or look after its data: archive, delete, forget and rebuild."""

from typing import Annotated

import typer

from armwise.cli.commands.experiment.shared import STORE, Name, Store, changing, opened, read_units, say, whole_store
from armwise.cli.options import Json, print_json
from armwise.errors import InputError

MOST_SHOWN = 50
commands = typer.Typer()


@commands.command()
def archive(name: Name, store: Store = STORE, as_json: Json = False) -> None:
    """End an experiment and hide it. It serves its rolled-out arm or the control."""
    with opened(store, name) as experiment:
        experiment.archive()
        say(as_json, experiment.describe(), f"Archived {name}. Every unit gets {experiment.decide().arm}.")


@commands.command()
def unarchive(name: Name, store: Store = STORE, as_json: Json = False) -> None:
    """Carry on with an archived experiment."""
    with changing(store, name, as_json, f"{name} is running again.") as experiment:
        experiment.unarchive()


@commands.command()
def delete(name: Name, store: Store = STORE, as_json: Json = False) -> None:
    """Remove an archived experiment for good. Its name cannot be used again."""
    with whole_store(store) as whole:
        whole.delete(name)
    say(as_json, {"name": name, "deleted": True}, f"Deleted {name}.")


@commands.command()
def forget(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[NAME] UNIT...", help="The experiment, then ids; - reads one from each line."),
    ],
    everywhere: Annotated[bool, typer.Option("--all", help="Erase from every experiment; give no name.")] = False,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Erase people's ids, event ids, links and contexts. The anonymous counts stay."""
    name, units = (None, words) if everywhere else (words[0], words[1:])
    if not units:
        raise InputError("Give an experiment's name and then the units, or --all and the units.")
    with whole_store(store) as whole:
        found = whole.forget(*read_units(units), experiment=name)
    where = ", ".join(found.experiments)
    text = f"Ids erased: {found.ids:,}. Decisions made anonymous: {found.decisions:,}. In: {where}."
    say(as_json, found.to_dict(), text if found.ids else f"Nothing to erase: {name or 'the store'} holds no such id.")


@commands.command()
def rebuild(
    name: Name,
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and exit with 1 if a sum differs.")] = False,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Add up the log anew, and replace any stored sum that differs."""
    with opened(store, name) as experiment:
        found = experiment.rebuild(check)
    if as_json:
        print_json(found.to_dict())
    elif not found.differences:
        print(f"The sums agree with the log. Decisions: {found.decisions:,}.")
    else:
        from armwise.report import Document, TableBlock, Text
        from armwise.report.terminal import show

        rows = [
            [
                str(each.period),
                each.arm + (f" among {', '.join(each.eligible)}" if each.eligible else ""),
                f"{each.metric}: {each.column}" if each.metric else each.column,
                f"{each.stored:,.12g}",
                f"{each.rebuilt:,.12g}",
            ]
            for each in found.differences[:MOST_SHOWN]
        ]
        done = "They have been replaced." if found.repaired else "Run this without --check to replace them."
        more = f" The first {MOST_SHOWN} follow, and --json lists all." if len(rows) < len(found.differences) else ""
        lead = Text(f"Sums that differ from the log: {len(found.differences):,}. {done}{more}", "warning")
        show(Document(name, "", [lead, TableBlock(["Period", "Arm", "Sum", "Stored", "Log"], rows, text_columns=3)]))
    if check and found.differences:
        raise typer.Exit(1)
