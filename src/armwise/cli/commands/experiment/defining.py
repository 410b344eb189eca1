"""The commands that create experiments and list them."""

import re
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from armwise.cli.commands.experiment import shared
from armwise.cli.commands.experiment.shared import STORE, Name, Store, arm_names, from_json, say, whole_store
from armwise.cli.options import Json, Values, Word, option, passed_on, print_json, run_policy_files
from armwise.errors import InputError

if TYPE_CHECKING:
    from armwise.choices import Metric
    from armwise.live.metrics import MetricOptions

commands = typer.Typer()


@commands.command()
def create(
    name: Name,
    arms: Annotated[str | None, option("A,B,...", "The arms. Quote a name with a comma: '\"a, b\",c'.")] = None,
    features: Annotated[
        str | None, option("FILE|JSON", "A table of each arm's name and then its features, to rank.")
    ] = None,
    goal: Annotated[
        Word | None,
        option(
            "earn|learn|track",
            "Earn most meanwhile, decide soonest, or run for ever. [default: earn; learn with a planned end]",
        ),
    ] = None,
    shares: Annotated[str | None, option("S,S,...", "A fixed split instead.")] = None,
    policy: Annotated[str | None, option("NAME", "One of `armwise policies` instead.")] = None,
    policy_file: shared.PolicyFile = None,
    horizon: Annotated[int | None, option("N", "Planned units, if the policy asks.")] = None,
    metric: Annotated[Word, option("KIND", "conversion, revenue, rating or cost.")] = "conversion",
    window: Annotated[str, option("TIME", "How long a reward counts: 30m, 12h, 7d.")] = "1d",
    values: Values = None,
    minimize: Annotated[bool | None, typer.Option("--minimize/--maximize", help="[default: only a cost]")] = None,
    control: Annotated[str | None, option("ARM", "The baseline. [default: the first]")] = None,
    margin: Annotated[float, option("SHARE", "A relative gap that does not matter.")] = 0.01,
    min_duration: Annotated[str, option("TIME", shared.MIN_DURATION)] = "7d",
    floor: Annotated[
        str | None, option("SHARE", f"{shared.FLOOR} [default: 30%; a policy, 5%; contextual, 2%]")
    ] = None,
    holdback: Annotated[str, option("SHARE", shared.HOLDBACK)] = "5%",
    also: Annotated[list[str] | None, option("NAME[=KIND]", "A further metric: basket=revenue. Repeatable.")] = None,
    guardrail: Annotated[
        list[str] | None, option("NAME[=KIND]:LIMIT", "A metric or ratio with a limit: refunded:+10%. Repeatable.")
    ] = None,
    primary: Annotated[str | None, option("reward/NAME", "Decide by this ratio.")] = None,
    covariate: Annotated[list[str] | None, option("KEY", "A number in the context from before the test.")] = None,
    segment: Annotated[list[str] | None, option("KEY", "A category in the context.")] = None,
    effect: shared.Effect = None,
    size: shared.Size = None,
    traffic: Annotated[str, option("SHARE", "The units that take part at first.")] = "100%",
    sticky: shared.Sticky = None,
    alpha: Annotated[float, option("P", "The two-sided chance of a false finding.")] = 0.05,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """Create an experiment. Repeating this changes nothing."""
    given = passed_on(locals(), "name", "arms", "features", "also", "guardrail", "primary")
    from armwise.live.experiment import Experiment

    run_policy_files(policy_file)
    described = None if features is None else _features(features)
    if arms is None and not isinstance(described, dict):
        raise InputError("Name the arms with --arms A,B, or give a table of them with --features.")
    names = list(described or ()) if arms is None else arm_names(arms)
    metrics = _metrics(also or [], guardrail or [], primary)
    with Experiment.create(store, name, names, features=described, metrics=metrics, **given) as experiment:
        done = f"Created {name}" if experiment.is_new else f"{name} already exists"
        now = experiment.describe()
        remark = ", and is archived" if now["archived"] else ""
        say(as_json, now, f"{done} in {experiment.store.label}{remark}.")


@commands.command("list")
def list_experiments(
    archived: Annotated[bool, typer.Option("--archived", help="Include the archived ones.")] = False,
    store: Store = STORE,
    as_json: Json = False,
) -> None:
    """List the store's experiments."""
    from armwise.live.experiment import Experiment

    with whole_store(store) as whole:
        found = [Experiment.open(whole, name).describe() for name in whole.names(archived)]
    if as_json:
        print_json({"experiments": found})
        return
    from armwise.report import Document, TableBlock
    from armwise.report.terminal import show

    rows = [
        [
            each["name"] + (" (archived)" if each["archived"] else ""),
            each["metric"],
            ", ".join(each["arms"]) if len(each["arms"]) <= 20 else f"{len(each['arms']):,} arms",
            f"{each['decisions']:,}",
        ]
        for each in found
    ]
    show(Document(whole.label, "", [TableBlock(["Experiment", "Metric", "Arms", "Decisions"], rows, text_columns=3)]))


def _features(given: str) -> Any:
    """Reads JSON, or a table whose first column names the arms."""
    if given.lstrip().startswith(("{", "[")):
        return from_json("--features", given)
    from armwise.models.contexts import Columns
    from armwise.tables import read_table

    table = read_table(given).whole
    labels, codes = table.labels(table.columns[0], merge=False, blank=("",))
    if len(table.columns) < 2 or (codes < 0).any() or len(labels) < len(codes):
        raise InputError(f"Give {table.name} one row for each arm: its name in the first column, then its features.")
    rows = Columns.of_table(table, table.columns[1:]).records()
    return {labels[code]: row for code, row in zip(codes.tolist(), rows, strict=True)}


def _metrics(also: list[str], guardrails: list[str], primary: str | None) -> "dict[str, MetricOptions] | None":
    """Reads `NAME[=KIND]` and `NAME[=KIND]:LIMIT`. One metric may be named by both."""
    found: dict[str, MetricOptions] = {}
    for texts, guarded in ((also, False), (guardrails, True)):
        for text in (part for each in texts for part in re.split(r",(?!\d+\s*%)", each)):
            declared, colon, limit = text.partition(":")
            name, _, kind = map(str.strip, declared.partition("="))
            if colon and not guarded:
                raise InputError(f"--also takes NAME or NAME=KIND; got {text!r}. For a limit, use --guardrail.")
            options = found.setdefault(name, {})
            if kind:
                options["kind"] = cast("Metric", kind)
            if guarded:
                if "guardrail" in options:
                    raise InputError(f"--guardrail names {name!r} twice. A metric has one limit.")
                options["guardrail"] = limit
    if primary is not None:
        found.setdefault(primary, {})["role"] = "primary"
    return found or None
