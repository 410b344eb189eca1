"""Names an option in a message as the caller knows it: as a keyword, a command's flag or a form's label.

The name is chosen when the message is written, so no finished text is ever searched or rewritten.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

_labels: ContextVar[Mapping[str, str]] = ContextVar("labels", default=MappingProxyType({}))


@contextmanager
def options_labelled(labels: Mapping[str, str]) -> Iterator[None]:
    """Within the block, messages call each keyword in `labels` by its flag or label."""
    token = _labels.set(labels)
    try:
        yield
    finally:
        _labels.reset(token)


def label(keyword: str, otherwise: str | None = None) -> str:
    """The option's bare name, to open a sentence with. If the caller has no label for it: `otherwise`, or itself."""
    return _labels.get().get(keyword, otherwise or keyword)


def mention(keyword: str, value: object = None) -> str:
    """The option within a sentence, with the value to give it if there is one.

    >>> mention("unit"), mention("unit", "none")
    ('`unit`', "unit='none'")
    >>> with options_labelled({"unit": "--unit"}):
    ...     mention("unit"), mention("unit", "none")
    ('--unit', '--unit none')
    """
    known = _labels.get().get(keyword)
    if value is None:
        return known or f"`{keyword}`"
    if known is None:
        return f"{keyword}={value!r}"
    if known.startswith("--"):
        return as_flag(keyword, value)
    if isinstance(value, bool):
        value = "Yes" if value else "No"
    return f"“{value}” for {known}"


def as_flag(keyword: str, value: object) -> str:
    """The option and its value, as they are typed on the command line."""
    name = keyword.replace("_", "-")
    if isinstance(value, bool):
        opposite = "--maximize" if name == "minimize" else f"--no-{name}"
        return f"--{name}" if value else opposite
    text = str(value)
    if re.fullmatch(r"[\w.,=/-]+", text):
        return f"--{name} {text}"
    # Double quotes work in every shell, but some shells expand these signs within them.
    quote = "'" if re.search(r'[$`"!]', text) else '"'
    return f"--{name} {quote}{text}{quote}"
