"""What a task carries in its data, so that its annotations can be read with nothing else."""

from typing import Self

from earmark.item import Choice, Item, Mark
from earmark.review_exports.batch import Batch, Card
from earmark.review_exports.label_studio.clip import Clip
from earmark.stages.review.forms import Form
from earmark.value import Value
from earmark.verdict import WordCheck

FORMAT_VERSION = 1
NEAR_MISS = "Near miss"
"""The label of a region that is no part of the answer, until the reviewer relabels it."""


def shown_choice(choice: Choice) -> str:
    """Label Studio takes "$5" for a variable, unless an invisible character follows the sign."""
    return choice.text.replace("$", "$\N{WORD JOINER}")


class Origin(Value):
    format_version: int = FORMAT_VERSION
    export: str
    reviewer: str | None = None
    adjudication: bool = False
    item: Item
    content_hash: str
    form: Form
    labels: tuple[str, ...] = ()
    """Those that the item's spans may have. Empty where spans have none."""
    checks: tuple[WordCheck, ...] = ()
    clip: Clip

    @classmethod
    def of(cls, batch: Batch, card: Card, labels: tuple[str, ...]) -> Self:
        heard = (mark for e in card.excerpts if e.role == "near_miss" for mark in e.marks)
        return cls(
            export=batch.id,
            reviewer=batch.reviewer,
            adjudication=batch.adjudication,
            item=card.item.replace(
                basis=(), provenance=(), near_misses=tuple(dict.fromkeys(heard))
            ),
            content_hash=card.content_hash,
            form=card.form,
            labels=labels,
            checks=card.checks,
            clip=Clip.of(excerpt.span for excerpt in card.excerpts),
        )

    @property
    def marks(self) -> dict[str, Mark]:
        """The answer's, by the id of their region, which Label Studio keeps."""
        return {f"mark{number}": mark for number, mark in enumerate(self.item.marks)}

    @property
    def near_misses(self) -> dict[str, Mark]:
        return {f"near{number}": mark for number, mark in enumerate(self.item.near_misses)}
