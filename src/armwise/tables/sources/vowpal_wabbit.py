"""Vowpal Wabbit's logs of a contextual bandit, as text or as DSJSON, turned into a row for each decision."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import msgspec
import polars as pl

from armwise.errors import InputError
from armwise.tables.columns.names import counted
from armwise.tables.sources.header import unique_names
from armwise.tables.table import Table

MOST_FEATURE_COLUMNS = 256
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LABEL = re.compile(rf"(?<!\S)([\w.-]+):({_NUMBER}):({_NUMBER})(?!\S)")
# In `12:30:45 | A | 1` the last number is no probability, and the action has no leading zero.
_LABELLED_LINE = re.compile(
    rf"(?m)^(?:[\w:. -]* )?(?!0\d)[\w.-]+:{_NUMBER}:(?:0?\.\d+|1(?:\.0*)?|\d(?:\.\d+)?[eE]-\d+)(?: [^|\n,;]*)?\|"
)
_LINE_END = re.compile(r"\r\n?|\n")
_OTHER_KINDS = re.compile(r'(?m)^(ca \S+:\S+:\S+ ?\||(ccb|slates) (shared|action|slot)\b)|"(_label_ca|_slots)"\s*:')
_DSJSON = re.compile(r'(?i)\s*\{.*"_label_cost"\s*:.*\}[ \t]*\r?$', re.M)

Json = str | float | bool | None | list["Json"] | dict[str, "Json"]
Features = Mapping[str, str | float]


@dataclass(frozen=True, eq=False)
class VowpalWabbitLog(Table):
    """A table whose format says what its first three columns are: the arm, its cost and its probability."""


class _Action(NamedTuple):
    tag: str
    features: tuple[str, ...]


class _Decision(NamedTuple):
    line: int
    action: str  # As the label has it.
    cost: float
    probability: float
    shared: Features
    offered: tuple[_Action, ...] = ()
    chosen: int = 0  # Among `offered`.


def is_vowpal_wabbit(top: str, name: str) -> bool:
    """Whether a file that begins with this text is such a log."""
    if _OTHER_KINDS.search(top[:20_000]):
        raise InputError(
            f"{name} is a Vowpal Wabbit log of slots or of continuous actions. Give a log with one arm for each "
            "decision, as --cb_explore and --cb_explore_adf write it."
        )
    if top.lstrip().startswith("{"):
        return any(map(_DSJSON.match, _LINE_END.split(top, 100)[:100]))
    top = _LINE_END.sub("\n", top[:100_000].lstrip())
    return "|" in top.partition("\n")[0] and bool(_LABELLED_LINE.search(top))


def read_vowpal_wabbit(text: str, blank: Table) -> Table:
    lines, as_json = _LINE_END.split(text), text.lstrip().startswith("{")
    found = list(_from_dsjson(lines, blank) if as_json else _from_text(lines, blank))
    decisions = [decision for decision in found if decision]
    if not decisions:
        raise InputError(f"No example in {blank.name} has an action, a cost and a probability. Give a log with labels.")
    blank.note("Read a Vowpal Wabbit log.")
    if len(decisions) < len(found):
        blank.note(f"Skipped {counted(len(found) - len(decisions), 'example')} with no label, or marked _skipLearn.")
    numbers, actions, costs, probabilities, shared, *_ = zip(*decisions, strict=True)
    prefix = "_label_" if as_json else ""
    columns: list[tuple[str, Sequence[object]]] = [
        ("arm", _arms(decisions, blank)),
        (f"{prefix}cost", costs),
        (f"{prefix}probability", probabilities),
        *([("_label_Action", actions)] if as_json else []),
        *_feature_columns(shared, blank),
    ]
    titles = unique_names([title for title, _ in columns])
    frame = pl.DataFrame({title: cells for title, (_, cells) in zip(titles, columns, strict=True)}, strict=False)
    return VowpalWabbitLog(blank.name, frame, pl.Series(numbers).to_numpy(), decimal="point", notes=blank.notes)


def _arms(decisions: list[_Decision], blank: Table) -> list[str]:
    """An action is known by its tag, or by its features where these recur. Otherwise only its number is left."""
    lists = {decision.offered for decision in decisions}
    actions = {action for offered in lists for action in offered}
    names = {action: action.tag or " ".join(action.features) for action in actions}
    recurring = len(lists) > 1 and len(actions) <= max(len(decisions) / 5, *map(len, lists))
    plain = len(lists) == 1 and all(len(action.features) == 1 for action in actions)
    distinct = all(0 < len({names[action] for action in offered} - {""}) == len(offered) for offered in lists)
    if distinct and (recurring or plain or all(action.tag for action in actions)):
        return [names[decision.offered[decision.chosen]] for decision in decisions]
    if actions:
        blank.note("An arm is an action's place in its decision's list, from 1.")
    return [str(decision.chosen + 1) if decision.offered else decision.action for decision in decisions]


def _feature_columns(shared: Sequence[Features], blank: Table) -> Iterator[tuple[str, list[str | float | None]]]:
    keys = Counter(key for features in shared for key in features)
    if len(keys) > MOST_FEATURE_COLUMNS:
        blank.note(f"Of {len(keys):,} features, the {MOST_FEATURE_COLUMNS} commonest are columns.")
    for key, _ in keys.most_common(MOST_FEATURE_COLUMNS):
        cells = [features.get(key) for features in shared]
        if any(isinstance(cell, str) for cell in cells):
            yield key, [None if cell is None else str(cell) for cell in cells]
        else:
            yield key, [cell or 0.0 for cell in cells]  # A number that is left out is 0.


def _from_text(lines: list[str], blank: Table) -> Iterator[_Decision | None]:
    """An example is a line. With action-dependent features, it is a `shared` line and one for each action."""
    features, action = lru_cache(2**16)(_text_features), lru_cache(2**16)(_text_action)
    examples = list(_paragraphs(lines, blank))
    # Examples of several lines have one label each, and an empty line between them.
    first = examples[:100]
    several = any(example[0][1].startswith("shared") for example in first) or all(
        len(example) > 1 >= sum(":" in head for _, head, _ in example) for example in first
    )
    for example in examples if several else [[line] for run in examples for line in run]:
        shared = example[0][2] if not several or example[0][1].startswith("shared") else ""
        offered = [line for line in example if not line[1].startswith("shared")]
        labelled = [(at, label) for at, (_, head, _) in enumerate(offered) for label in _LABEL.findall(head)]
        if len(labelled) > 1 or (not labelled and any(":" in head for _, head, _ in offered)):
            raise InputError(
                f"In {blank.name}, row {example[0][0]}: an example needs one label action:cost:probability, and this "
                f"has {len(labelled)}. Correct it, and leave an empty line after an example of several lines."
            )
        if not labelled:
            yield None
            continue
        ((at, (name, cost, probability)),) = labelled
        actions = tuple(action(_LABEL.sub("", head).strip(), rest) for _, head, rest in offered) if several else ()
        yield _Decision(offered[at][0], name, float(cost), float(probability), features(shared), actions, at)


def _paragraphs(lines: list[str], blank: Table) -> Iterator[list[tuple[int, str, str]]]:
    """Each run of lines that are not empty, as their numbers and what stands before and after the first bar."""
    run: list[tuple[int, str, str]] = []
    for number, line in enumerate([*lines, ""], 1):
        head, bar, rest = line.strip().partition("|")
        if head and not bar and head != "shared" and not _LABEL.search(head):
            raise InputError(f"In {blank.name}, row {number}: there is no '|' before the features. Remove the row.")
        if run and (not (head or bar) or head.startswith("shared")):
            yield run
            run = []
        if head or bar:
            run.append((number, head, rest))


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    """Each feature with its namespace, which is the word that touches a bar."""
    for part in text.split("|"):
        namespace, *tokens = f"|{part}".split()
        yield from ((namespace[1:].partition(":")[0], token) for token in tokens)


def _text_features(text: str) -> Features:
    found: dict[str, str | float] = {}
    for namespace, token in _tokens(text):
        key, mark, value = token.partition("=" if "=" in token else ":")
        key = f"{namespace}.{key or len(found) + 1}".removeprefix(".")
        if mark == ":" and re.fullmatch(_NUMBER, value):
            found[key] = float(value)
        else:
            found[key] = value if mark else 1.0
    return found


def _text_action(tag: str, text: str) -> _Action:
    return _Action(tag.lstrip("'"), tuple(_shortened(token) for _, token in _tokens(text)))


def _shortened(feature: str) -> str:
    """`topic=news` as `news`. A number keeps its key, so that it is not taken for the action's own number."""
    value = feature.rpartition("=")[2]
    return value if value[:1].isalpha() else feature


def _from_dsjson(lines: list[str], blank: Table) -> Iterator[_Decision | None]:
    drop_rates = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            event = msgspec.json.decode(line)
            label = {key.lower(): event.pop(key) for key in [key for key in event if key.startswith("_label")]}
            if "_label_cost" not in label or event.get("_skipLearn"):
                yield None
                continue
            context = event.get("c", event)
            offered = tuple(map(_json_action, context.get("_multi") or ()))
            chosen = label["_labelindex"] if "_labelindex" in label else label["_label_action"] - 1
            if chosen < 0 or chosen >= len(offered) > 0:
                raise ValueError(f"there is no action at index {chosen}")
            cost, probability = float(label["_label_cost"]), float(label["_label_probability"])
            drop_rates.add(event.pop("pdrop", 0))
            shared = dict(_json_features({key: event[key] for key in event if key not in ("a", "p", "o")}, ""))
            action = str(label.get("_label_action") or chosen + 1)
            yield _Decision(number, action, cost, probability, shared, offered, int(chosen))
        except (ValueError, KeyError, TypeError, AttributeError, msgspec.DecodeError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"In {blank.name}, row {number}: this is no decision in DSJSON ({problem}). Correct or remove the row."
            ) from None
    if len(drop_rates) > 1:
        raise InputError(
            f"The decisions of {blank.name} were dropped at different rates ('pdrop'), so they are no fair sample. "
            "Give a log with one rate."
        )


def _json_features(value: Json, key: str) -> Iterator[tuple[str, str | float]]:
    """Nested names are joined, as in `c.User.age`. Vowpal Wabbit ignores those that begin with an underscore."""
    if isinstance(value, dict):
        for name, part in value.items():
            if not name.startswith("_"):
                yield from _json_features(part, f"{key}.{name}" if key else name)
    elif isinstance(value, list):
        for at, part in enumerate(value, 1):
            yield from _json_features(part, key if isinstance(part, dict) else f"{key}.{at}")
    elif value is not None:
        yield key, value if isinstance(value, str) else float(value)


def _json_action(action: dict[str, Json]) -> _Action:
    if tag := action.get("_tag"):
        return _Action(str(tag), ())
    return _Action("", tuple(_shortened(f"{key}={value}") for key, value in _json_features(action, "")))
