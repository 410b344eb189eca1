"""The order in which every analysis and every status is told."""

from collections.abc import Sequence
from dataclasses import dataclass

from armwise.report import Block, Details, Document, Text


@dataclass(frozen=True)
class Story:
    """The answer, what to do next, the reasons, one set of figures, and the details folded away."""

    headline: Text
    next_step: str | None
    remarks: Sequence[Text]
    """Each is placed by its tone: plain ones and then warnings above the figures, and notes among the details."""
    figures: Sequence[Block]
    details: Sequence[Block] = ()

    def document(self, title: str, subtitle: str) -> Document:
        def said(tone: str) -> list[Text]:
            return [remark for remark in self.remarks if remark.tone == tone and remark.text]

        blocks: list[Block] = [self.headline]
        if self.next_step:
            blocks.append(Text(self.next_step, "next"))
        blocks += [*said("plain"), *said("warning"), *self.figures]
        if details := [*self.details, *said("note")]:
            blocks.append(Details("Details and method", details))
        return Document(title, subtitle, blocks)
