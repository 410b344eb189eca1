"""`armwise evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from armwise.cli import options, reading
from armwise.cli.options import option

TARGETS = (
    "The target: equal; always:ARM; shares such as A=0.7,B=0.3; column:COL, its probability of each row's arm; "
    "choice:COL, its arm for each row; ranking:B,A,C for a log of lists; "
    "or any of `armwise policies`, which is replayed."
)


@reading.taking(reading.ANY_TABLE | {"aggregate": reading.RESULTS["aggregate"]})
def evaluate(
    log: Annotated[
        str, typer.Argument(metavar="LOG", help="A row for each decision, an experiment's export, or - for stdin.")
    ],
    policy: Annotated[list[str], option("TARGET", TARGETS)],
    reward: Annotated[str | None, option("COL", "The column with each decision's reward.")] = None,
    probability: Annotated[
        str | None, option("COL", "The column with the chosen arm's probability; or a fixed split: 1/3, A=0.9,B=0.1.")
    ] = None,
    context: Annotated[str | None, option("COL,...", "Columns that were known before each decision.")] = None,
    position: Annotated[str | None, option("COL", "The column with each row's place in a list, or none.")] = None,
    model: Annotated[str | None, option("NAME", "Your own predicted rewards: columns NAME:ARM, or a number.")] = None,
    values: options.Values = None,
    period: Annotated[str | None, option("COL", "The column that puts rows in order for a replay, or none.")] = None,
    policy_file: Annotated[Path | None, option("FILE", "A Python file that defines your own policy.")] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    report: options.Report = None,
    chart: options.ChartFile = None,
    **table: Any,
) -> None:
    """Estimate what another policy would have earned on a log of decisions."""
    given = options.passed_on(locals(), "policy")
    from armwise import InputError, evaluation

    if len(policy) > 1:
        raise InputError("evaluate takes one --policy. Run it once for each.")
    options.run_policy_files(policy_file)
    options.emit(evaluation.evaluate(policy=policy[0], **given), as_json, report, chart)
