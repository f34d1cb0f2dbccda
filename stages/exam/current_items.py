"""Each current question with the parts that were made from its present wording and audio."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from earmark.exam import (
    CAPTION,
    IMAGES,
    QUESTION,
    TRANSCRIPT,
    ExamItem,
    Picture,
    Question,
    Translation,
)
from earmark.provenance import Recipe
from earmark.stages.context import Context
from earmark.stages.exam.captions import Caption
from earmark.stages.exam.current_questions import CurrentQuestions, basis_of
from earmark.stages.exam.images.illustrating import Pictures
from earmark.stages.release.manifest import Status
from earmark.storage.exam import ExamStore, PartIndex
from earmark.transcript import Transcript

NOT_MADE = "not made yet for the question as it is now"
# The causes themselves may name files and hosts, which stay in the workspace.
FAILED = "it could not be made"


@dataclass(frozen=True)
class CurrentItem:
    item: ExamItem
    """Its translations may have faults."""
    parts: Mapping[str, Status]
    """Of the question, and of the images and each translation that the item has."""
    missing: Mapping[str, str]
    """The reason for each curated part that it lacks."""


def current_items(context: Context, current: CurrentQuestions) -> Iterator[CurrentItem]:
    """Calls no model."""
    indexes = ExamStore(context.workspace.files).indexes()
    return (_item(context, question, indexes) for question in current.questions)


def _item(context: Context, question: Question, indexes: Mapping[str, PartIndex]) -> CurrentItem:
    load = context.results.load
    translations: list[Translation] = []
    pictures: tuple[Picture, ...] = ()
    recipes: list[Recipe] = []
    missing: dict[str, str] = {}
    for part, index in indexes.items():
        if (basis := basis_of(part, question)) is None:
            continue
        entry = index.current(question.id, basis)
        if entry is None or entry.failure:
            missing[part] = FAILED if entry else NOT_MADE
            continue
        recipes += [r for r in index.lineages.get(entry.lineage or "", ()) if r not in recipes]
        if part == TRANSCRIPT:
            said = load(entry.key, Transcript).text if entry.key else ""
            question = question.replace(transcript=said)
        elif part == CAPTION:
            question = question.replace(caption=load(str(entry.key), Caption).text)
        elif part == IMAGES:
            pictures = load(str(entry.key), Pictures).pictures
        else:
            translations.append(load(str(entry.key), Translation))
    item = ExamItem(
        question=question,
        translations=tuple(translations),
        pictures=pictures,
        provenance=tuple(recipes),
    )
    present = [QUESTION, *(t.language for t in translations), *([IMAGES] if pictures else [])]
    return CurrentItem(item, dict.fromkeys(present, "draft"), missing)
