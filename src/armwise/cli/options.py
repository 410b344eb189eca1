"""The options and the output that the commands share."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from armwise.arms import fraction, parse_numbers
from armwise.errors import InputError, one_of

if TYPE_CHECKING:
    from armwise.report import Result

    Word = Any  # One of an option's choices. The function that takes it checks it, and suggests the nearest.
else:
    Word = str


def writable(path: Path, *inputs: str | Path | None) -> Path:
    """Refuses an output path before the work is done, not after."""
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else f"the folder {path.parent} does not exist"
        raise InputError(f"Cannot write {path}: {cause}. Give the path of a file in an existing folder.")
    if any(Path(each).expanduser().resolve() == path.resolve() for each in inputs if each):
        raise InputError(f"Writing {path} would overwrite the input. Give it another name.")
    return path


def _page(path: Path | None) -> Path | None:
    # Also keeps a slip such as `--report results.csv` from overwriting data.
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is an HTML page. Give --report a name that ends in .html, not {path}.")
    return path and writable(path)


def _picture(path: Path | None) -> Path | None:
    if path is not None:
        one_of("chart format", path.suffix.lower(), (".png", ".svg", ".pdf"))
    return path and writable(path)


def option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


Json = Annotated[bool, typer.Option("--json", help="Print only the result, as JSON.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE", callback=_page, help="Write an HTML report.")]
ChartFile = Annotated[
    Path | None, typer.Option("--chart", metavar="FILE", callback=_picture, help="Write the main chart, PNG or SVG.")
]
Seed = Annotated[int, option("N", "The same seed gives the same result.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="Threads to use. [default: all cores]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
Margin = Annotated[float | None, option("SHARE", "A relative gap too small to matter. [default: 0.01]")]
Values = Annotated[str | None, typer.Option(metavar="V,V,...", help="Each arm's worth per success, as in pricing.")]
PolicyFiles = Annotated[list[Path] | None, option("FILE", "Run this Python file, for its policies.")]


def passed_on(arguments: dict[str, Any], *own: str) -> dict[str, Any]:
    """Of a command's `locals()`, the options that its function takes as they are: all but `own` and the output's."""
    others = {*own, "table", "policy_file", "scheduler", "store", "as_json", "report", "chart"}
    return {name: value for name, value in arguments.items() if name not in others} | arguments.get("table", {})


def numbers(option: str, text: str | None) -> list[float] | None:
    """`0.1,0.2` or `10%,20%` as a list."""
    return None if text is None else [fraction(option, part) for part in text.split(",")]


def per_arm(option: str, text: str | None) -> list[float] | dict[str, float] | None:
    """`0.9,0.1` in the arms' order, or `A=0.9,B=0.1` by name."""
    return None if text is None else parse_numbers(option, text)


def whole(option: str, text: str | None) -> int | float | None:
    """`10000`, `10,000` or `1e4`. The function that takes the number checks its range."""
    if text is None:
        return None
    try:
        value = float(text.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", text) else text)
    except ValueError:
        raise InputError.about(option, f"takes a whole number, such as 10000 or 1e4; got {text!r}.") from None
    if re.fullmatch(r"\d{1,3}\.000", text):
        raise InputError.about(option, f"{text} could be read in two ways. Write the number without a point.")
    return int(value) if value.is_integer() else value


def policies(given: list[str] | None) -> list[str] | None:
    """Also `--policy ucb1,thompson`: a comma ends a policy unless a setting or a list's number follows."""
    parts = [part for text in given or () for part in re.split(r",(?=\s*[A-Za-z][\w-]*\s*(?:[:,]|$))", text)]
    return parts or None


def run_policy_file(path: Path) -> dict[str, Any]:
    """Returns what the file defines. Defining a policy is what makes its name known."""
    import runpy
    import traceback

    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the path of the Python file with your code.")
    try:
        defined = runpy.run_path(str(path), run_name="armwise_policy_file")
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"Cannot run {where}: {type(error).__name__}: {error}") from None
    from armwise.policies.contract.policy import registry

    for name in sorted(registry):
        if f"my-{name}" in registry:
            note(f"{name} is a built-in policy. Your own is called my-{name}.")
    return defined


def run_policy_files(*paths: Path | None) -> None:
    for path in filter(None, paths):
        run_policy_file(path)


def defined_in(option: str, text: str) -> tuple[str, Any]:
    """The name and the value that `FILE.py:NAME` stands for."""
    path, _, name = text.rpartition(":")
    if not path or not name.isidentifier():
        raise InputError(f"{option} takes a Python file and a name in it, as in mine.py:Mine; got {text!r}.")
    defined = {key: value for key, value in run_policy_file(Path(path)).items() if not key.startswith("__")}
    return name, defined[one_of(f"name in {path}", name, defined)]


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def emit(
    result: "Result", as_json: bool, report: Path | None = None, chart: Path | None = None, name: str | None = None
) -> None:
    """`name` says which chart to write."""
    try:
        if as_json:
            print_json(result.to_dict())
        else:
            from armwise.report.terminal import show

            show(result.document())
        sys.stdout.flush()
    finally:  # The files are wanted even if the pipe has closed, as with `| head`.
        if report:
            result.report(report)
            note(f"Wrote {report}")
        if chart:
            result.chart(chart, name)
            note(f"Wrote {chart}")
