"""Turns a docstring, or a field's comment, into Markdown.

Griffe's own parser would repeat an entry such as `arm, reward` for each of its names, and take a doctest that has no
heading for a quotation.
"""

import re
from itertools import takewhile

import griffe


class AsMarkdown(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if isinstance(obj, griffe.Attribute) and not obj.docstring and (comment := _comment(obj)):
            obj.docstring = griffe.Docstring(comment, parent=obj)
        if obj.docstring:
            # Prose and doctests alternate.
            parts = re.split(r"(?m)(^>>> .*(?:\n.+)*)", obj.docstring.value)
            parts[::2] = map(_prose, parts[::2])
            parts[1::2] = [f"```pycon\n{example}\n```" for example in parts[1::2]]
            obj.docstring.value = "".join(parts)


def _comment(field: griffe.Attribute) -> str:
    """The comment that describes a class's field: beside it, or else just above it."""
    if not (field.parent and field.parent.is_class and field.lineno):
        return ""
    *earlier, line = field.lines_collection[field.filepath][: field.lineno]
    if not re.match(r"    \w+:", line):
        return ""
    above = list(takewhile(lambda text: text.startswith("    # "), reversed(earlier)))
    return line.partition("  # ")[2] or " ".join(text.removeprefix("    # ") for text in reversed(above))


def _prose(text: str) -> str:
    text = re.sub(r"(?m)^(\w[\w ]*)\n-{3,}$", r"**\1**\n", text)
    return re.sub(r"(?m)^(\S.*)\n {4}(?=\S)", r"\n`\1`\n:   ", text)
