"""The analysis of uploaded files. It runs in a worker, which holds them in memory and never writes them anywhere."""

import io
import socket
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, get_args

from armwise.choices import DecimalMark
from armwise.errors import InputError, Question
from armwise.naming import options_labelled
from armwise.service.dashboard import upload_form
from armwise.service.dashboard.fields import Form
from armwise.service.endpoint import read_fields
from armwise.service.problems import RefusalError

if TYPE_CHECKING:
    from armwise.tables.table import Table

LARGEST_UPLOAD = 500 * 10**6
LARGEST_SETTINGS = 2**18
MOST_UNPACKED = 2**30
MOST_FILES = 100
MOST_CHOICES = 1_000
MOST_CELLS = 500 * 10**6
TOO_LARGE = (
    f"That is more than the {LARGEST_UPLOAD // 10**6} MB that this page takes. Leave out the columns that you do not "
    "need, or add up the rows by day and arm. The armwise command reads files of any size."
)


class File(NamedTuple):
    name: str
    """Only ever shown, or used to name an arm."""
    content: bytes


@dataclass
class Outcome:
    """What came of an upload: a report, questions, or the error in `form`."""

    form: Form
    choices: dict[str, dict[str, str]] = field(default_factory=dict)
    """What the files offer for each kind of setting."""
    found: dict[str, str] = field(default_factory=dict)
    """What the analysis took for each setting that it could work out."""
    questions: tuple[Question, ...] = ()
    title: str = ""
    subtitle: str = ""
    blocks: str = ""
    page: str = ""

    def offer(self, kind: str, names: list[str]) -> None:
        self.choices[kind] = {name: name for name in names[:MOST_CHOICES]}

    def choices_for(self, name: str, field: str, blank: str) -> dict[str, str]:
        """What a setting's field offers. That includes what it holds, even if the file has no such thing."""
        setting, chosen = upload_form.SETTINGS[name], self.form.get(field, "")
        if field in self.found and not chosen:
            blank = f"Automatic: {self.found[field]}"
        offered = {"": blank} | self.choices.get(setting.kind, {}) | (setting.words or {})
        return offered if chosen in offered else offered | {chosen: chosen}


@options_labelled(upload_form.LABELS)
def analyze_upload(sender: socket.socket) -> Outcome:
    form, files = _receive(sender)
    upload_form.take_answers(form)
    outcome = Outcome(form)
    try:
        _analyze(files, outcome)
    except Question as question:
        outcome.questions = (question, *question.further)
    except InputError as error:
        form.error = error
    return outcome


def _receive(sender: socket.socket) -> tuple[Form, list[File]]:
    """An upload is a line with the form, which gives each file's name and size, and then the files' bytes."""
    with sender, sender.makefile("rb") as stream:
        sender.sendall(b"!")  # The server takes nothing from the browser until a worker is ready for it.
        form = Form(read_fields(stream.readline(LARGEST_SETTINGS).strip()))
        count = sum(name.startswith("file-") for name in form)
        if not 1 <= count <= MOST_FILES:
            raise InputError(f"Choose from 1 to {MOST_FILES} files.")
        sizes = [form.whole(f"bytes-{number}", low=0) or 0 for number in range(count)]
        if sum(sizes) > LARGEST_UPLOAD:
            raise RefusalError(413, TOO_LARGE)
        files = [File(form.get(f"file-{number}", "")[:200], stream.read(size)) for number, size in enumerate(sizes)]
    if [len(file.content) for file in files] != sizes:
        raise InputError("The upload was cut short. Try again.")
    return form, files


def _analyze(files: list[File], outcome: Outcome) -> None:
    from armwise.analysis import analyze
    from armwise.report.page import as_fragment, as_page

    form = outcome.form
    if len(files) > 1:
        outcome.choices["files"] = {str(number): file.name for number, file in enumerate(files)}
    names = ", ".join(file.name for file in files[:3]) + (", ..." if len(files) > 3 else "")
    tables, events = _tables(files, outcome)
    result = analyze(tables, events=events, **upload_form.keywords(form))

    figures = result.to_dict()
    tests = figures.get("tests", [figures])
    outcome.offer("arms", [*dict.fromkeys(arm["arm"] for test in tests for arm in test["arms"])])
    outcome.found = figures["reading"]["columns"] | {"minimize": "Yes" if tests[0]["minimize"] else "No"}
    if len(tests) == 1 and tests[0].get("control"):
        outcome.found["control"] = tests[0]["control"]
    document = replace(result.document(), title=f"Analysis of {names}")
    outcome.title, outcome.subtitle = document.title, document.subtitle
    outcome.blocks, outcome.page = str(as_fragment(document)), as_page(document)


def _tables(files: list[File], outcome: Outcome) -> "tuple[list[Table], Table | None]":
    """The tables of results and the one of events, as the command would open them."""
    from armwise.tables.sources.opening import read_tables

    form = outcome.form
    sheet, arm = form.get("sheet") or None, form.get("arm") or None
    decimal = form.choice("decimal", get_args(DecimalMark)) if form.get("decimal") else None
    tables, events = [], None
    for number, file in enumerate(files):
        _refuse_if_it_unpacks_too_far(file)
        source = io.BytesIO(file.content)
        source.name = file.name or "the file"
        if len(files) > 1 and form.get("events") == str(number):
            (events,) = read_tables(source, decimal=decimal, arm="arm", most_unpacked=MOST_UNPACKED)
            outcome.offer("event_columns", events.columns)
        else:
            outcome.offer("sheets", _sheets(file) or [*outcome.choices.get("sheets", ())])
            tables += read_tables(source, sheet=sheet, decimal=decimal, arm=arm, most_unpacked=MOST_UNPACKED)
    outcome.offer("columns", [*dict.fromkeys(column for table in tables for column in table.columns)])
    if events is None:  # With events, a metric is named after an event, and must be typed.
        outcome.choices["metrics"] = outcome.choices["columns"]
    return tables, events


def _sheets(file: File) -> list[str]:
    """The sheets to choose from, if the file is a workbook with several."""
    import fastexcel

    with suppress(fastexcel.FastExcelError):
        if len(names := fastexcel.read_excel(file.content).sheet_names) > 1:
            return names
    return []


def _refuse_if_it_unpacks_too_far(file: File) -> None:
    """Goes by what a workbook or a Parquet file says of itself. The reader counts the bytes of other packed files."""
    import polars as pl

    is_too_large = False
    with suppress(zipfile.BadZipFile, pl.exceptions.PolarsError):  # The reader explains a damaged file.
        if file.content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(file.content)).infolist()
            is_too_large = sum(part.file_size for part in parts) > MOST_UNPACKED
        elif file.content.startswith(b"PAR1"):
            table = pl.scan_parquet(file.content)
            is_too_large = table.select(pl.len()).collect().item() * len(table.collect_schema()) > MOST_CELLS
    if is_too_large:
        raise RefusalError(413, f"{file.name} unpacks to more than this page takes. Add up its rows by day and arm.")
