"""The commands that serve units and read the results."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from armwise.cli.commands.experiment import shared
from armwise.cli.commands.experiment.shared import STORE, Name, PolicyFile, Store, arm_names, from_json, opened, say
from armwise.cli.options import ChartFile, Json, Report, emit, note, option, print_json
from armwise.errors import InputError

if TYPE_CHECKING:
    from armwise.live.requests.messages import Decision

Eligible = Annotated[str | None, option("A,B,...", "Offer only these arms.")]
Context = Annotated[str | None, option("JSON", 'What is known of the unit: {"age": 31}')]
commands = typer.Typer()


@commands.command()
def decide(
    name: Name,
    units: Annotated[list[str], typer.Argument(metavar="UNIT...", help="Who is asking; - reads one from each line.")],
    eligible: Eligible = None,
    context: Context = None,
    policy_file: PolicyFile = None,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Print each unit's arm, the decision's id and its probability."""
    described, offered = from_json("--context", context), None if eligible is None else arm_names(eligible)
    one = len(units) == 1 and units != ["-"]
    units = shared.read_units(units)
    with opened(store, name, policy_file) as experiment:
        decisions = experiment.decide_many(units, offered, [described] * len(units))
    if as_json and not one:
        print_json({"decisions": [decision.to_dict() for decision in decisions]})
        return
    for decision in decisions:
        say_decision(as_json, decision)


@commands.command()
def rank(
    name: Name,
    k: Annotated[int, typer.Argument(metavar="K", help="How many arms to show.")],
    unit: Annotated[str | None, typer.Argument(metavar="[UNIT]", help="Who is asking.")] = None,
    eligible: Eligible = None,
    context: Context = None,
    request: Annotated[str | None, option("KEY", "A repeat with this gets the same list.")] = None,
    policy_file: PolicyFile = None,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Print K distinct arms, each with the ranking's id and its probability of that place."""
    described, offered = from_json("--context", context), None if eligible is None else arm_names(eligible)
    with opened(store, name, policy_file) as experiment:
        ranking = experiment.rank(k, unit, described, offered, request)
    if as_json:
        print_json(ranking.to_dict())
        return
    remark = "" if ranking.enrolled else f"  not enrolled: {ranking.reason.replace('_', ' ')}"
    for arm, probability in zip(ranking.arms, ranking.probabilities, strict=True):
        say(False, None, f"{arm}  {ranking.id}  {probability:.6g}{remark}")


@commands.command(context_settings={"ignore_unknown_options": True})  # So that a refund, -20, is no option.
def reward(
    name: Name,
    target: Annotated[
        list[str] | None, typer.Argument(metavar="[DECISION] [VALUE]", help="A conversion needs no value.")
    ] = None,
    unit: Annotated[str | None, option("ID", "The unit, instead of a decision's id.")] = None,
    value: Annotated[float | None, option("NUMBER", "The same as VALUE.")] = None,
    event: Annotated[str | None, option("ID", "Tells one order from another.")] = None,
    at: Annotated[str | None, option("TIME", "When it happened: 2027-01-31T09:30Z.")] = None,
    metric: Annotated[str | None, option("NAME", "A further metric. [default: primary]")] = None,
    arm: Annotated[str | None, option("ARM", "The arm of a ranking that earned it.", "--arm")] = None,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Report an outcome. Safe to repeat."""
    words = list(target or [])
    if unknown := [word for word in words if word.startswith("--")]:
        raise InputError(f"There is no option {unknown[0]}. See: armwise experiment reward --help")
    decision = words.pop(0) if words and unit is None else None
    try:
        amounts: list[float | None] = [*map(float, words), *([] if value is None else [value])]
        [amount] = amounts or [None]
    except ValueError:
        raise InputError(f"Give a decision's id or --unit, and at most one number; got {' '.join(words)!r}.") from None
    with opened(store, name) as experiment:
        receipt = experiment.reward(decision, amount, unit, event, at, metric, arm)
    if not receipt.enrolled:
        text = "Not counted: this unit is not enrolled in the experiment."
    elif receipt.repeat:
        text = "A repeat: already stored."
    else:
        text = "Late: stored, but not counted." if receipt.late else "Counted."
    say(as_json, receipt.to_dict(), text)


@commands.command()
def lookup(name: Name, unit: shared.Unit, store: Store = STORE, as_json: Json = False) -> None:
    """Print a unit's decision, without enrolling it."""
    with opened(store, name) as experiment:
        decision = experiment.lookup(unit)
    if decision is None:
        say(as_json, None, f"{unit} has no decision.")
    else:
        say_decision(as_json, decision)


@commands.command()
def link(
    name: Name,
    anonymous: Annotated[str, typer.Argument(metavar="ANONYMOUS")],
    user: Annotated[str, typer.Argument(metavar="USER")],
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Make an anonymous id and a user one participant."""
    with opened(store, name) as experiment:
        experiment.link(anonymous, user)
    say(as_json, {"anonymous": anonymous, "user": user}, f"Linked {anonymous} to {user}.")


@commands.command()
def status(
    name: Name,
    store: Store = STORE,
    as_json: Json = False,
    report: Report = None,
    chart: ChartFile = None,
    policy_file: PolicyFile = None,
) -> None:
    """Show the verdict, the arms and their shares."""
    with opened(store, name, policy_file) as experiment:
        emit(experiment.status(), as_json, report, chart)


@commands.command()
def export(
    name: Name,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .csv or .parquet file.")],
    excel: Annotated[bool, typer.Option("--excel", help="Mark a CSV file so that Excel shows its accents.")] = False,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Write the log, for `analyze` and `evaluate`."""
    with opened(store, name) as experiment:
        rows = experiment.export(file, excel=excel)
    if as_json:
        print_json({"file": str(file), "rows": rows})
    else:
        note(f"Wrote {rows:,} rows to {file}")


def say_decision(as_json: bool, decision: "Decision") -> None:
    fields = [decision.arm, decision.id, f"{decision.probability:.6g}"]
    if decision.fallback:
        fields.append("fallback")
    if not decision.enrolled:
        fields.append(f"not enrolled: {decision.reason.replace('_', ' ')}")
    say(as_json, decision.to_dict(), "  ".join(fields))
