"""Each current question with the parts that were made from it, as reviewers have left them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from earmark.exam import CAPTION, IMAGES, QUESTION, TRANSCRIPT, ExamItem, Question
from earmark.provenance import Recipe
from earmark.stages.context import Context
from earmark.stages.exam.captions import Caption
from earmark.stages.exam.current_questions import CurrentQuestions, basis_of
from earmark.stages.exam.made_parts import made_pieces
from earmark.stages.exam.review.corrections import corrected_picture, corrected_translation
from earmark.stages.exam.review.judging import PieceCase
from earmark.stages.exam.review.pieces import Kind
from earmark.stages.exam.review.standing import Standing, standing_of
from earmark.storage.exam import ExamStore, PartIndex
from earmark.transcript import Transcript

NOT_MADE = "not made yet for the question as it is now"
# The causes themselves may name files and hosts, which stay in the workspace.
FAILED = "it could not be made"


@dataclass(frozen=True)
class CurrentItem:
    item: ExamItem
    """With reviewers' corrections. Its translations may have faults."""
    parts: Mapping[str, Standing]
    """Of the question, and of the images and each translation that the item has."""
    missing: Mapping[str, str]
    """The reason for each curated part that it lacks."""


def current_items(context: Context, current: CurrentQuestions) -> Iterator[CurrentItem]:
    """Calls no model."""
    indexes = ExamStore(context.workspace.files).indexes()
    made = {
        question.id: [current.judge.case(p) for p in made_pieces(context, question, indexes)]
        for question in current.questions
    }
    asked = (case for name, case in current.cases.items() if name not in current.withdrawn)
    unvouched = current.judge.unvouched([*asked, *(c for cases in made.values() for c in cases)])
    for question in current.questions:
        cases = [current.cases[question.id], *made[question.id]]
        yield _item(context, question, indexes, cases, unvouched)


def _item(
    context: Context,
    question: Question,
    indexes: Mapping[str, PartIndex],
    cases: Sequence[PieceCase],
    unvouched: Collection[tuple[Kind, str]],
) -> CurrentItem:
    load = context.results.load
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
    by_part = defaultdict(list)
    for case in cases:
        by_part[case.piece.part].append(case)
    item = ExamItem(
        question=question,
        translations=tuple(
            corrected_translation(case.piece, case.judgement.ruling)
            for case in cases
            if case.piece.part not in (QUESTION, IMAGES)
        ),
        pictures=tuple(
            corrected_picture(case.piece, case.judgement.ruling) for case in by_part.get(IMAGES, ())
        ),
        provenance=tuple(recipes),
    )
    parts = {part: standing_of(its_cases, unvouched) for part, its_cases in by_part.items()}
    return CurrentItem(item, parts, missing)
