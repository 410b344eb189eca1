"""`armwise policies`."""

import inspect
from typing import TYPE_CHECKING, Annotated, Any

import typer

from armwise.cli import options
from armwise.errors import one_of

if TYPE_CHECKING:
    from armwise.report import Document


def policies(
    name: Annotated[str | None, typer.Argument(metavar="[POLICY]", help="Explain this policy in full.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the policies, with their parameters and when to use each."""
    from armwise.policies.contract.catalogue import describe
    from armwise.policies.contract.policy import registry
    from armwise.report.terminal import show

    names = [one_of("policy", name.lower(), registry)] if name else sorted(registry)
    entries = [describe(registry[each]) for each in names]
    if as_json:
        options.print_json({"policies": entries})
    else:
        show(_explained(registry[names[0]], entries[0]) if name else _listed(entries))


def _setting(parameter: dict[str, Any]) -> str:
    from armwise.policies.contract.parameters import as_text

    return parameter["name"] + ("" if parameter["default"] is None else f"={as_text(parameter['default'])}")


def _listed(entries: list[dict[str, Any]]) -> "Document":
    from armwise.report import Block, Document, Heading, Text

    blocks: list[Block] = []
    for entry in entries:
        blocks += [Heading(entry["policy"]), Text(entry["when"], "item")]
        if entry["parameters"]:
            blocks.append(Text(", ".join(map(_setting, entry["parameters"])), "item"))
    how = "Write a policy as name:key=value,key=value. `armwise policies NAME` explains one and its parameters."
    return Document("Policies", how, blocks)


def _explained(kind: type, entry: dict[str, Any]) -> "Document":
    from armwise.policies.contract.problem import KINDS
    from armwise.report import Block, Document, Heading, Text

    blocks: list[Block] = [Text(entry["when"], "lead")]
    paragraphs = inspect.cleandoc(kind.__doc__ or "").split("\n\n")
    blocks += [Text(" ".join(part.split())) for part in paragraphs if ">>>" not in part]
    blocks.append(Text(f"Rewards: {', '.join(KINDS[name] for name in entry['rewards'])}."))
    for parameter in entry["parameters"]:
        blocks += [Heading(_setting(parameter)), Text(parameter["meaning"], "item")]
    return Document(entry["policy"], f"{entry['policy']}, or aw.{kind.__name__} in Python", blocks)
