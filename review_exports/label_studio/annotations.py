"""Reads one annotation as a verdict. What differs from the pre-annotation is a correction."""

from earmark.errors import EarmarkError
from earmark.item import Answer, ChoiceAnswer, NumberAnswer, RangeAnswer
from earmark.review_exports.label_studio.exported import Annotation
from earmark.review_exports.label_studio.origin import Origin, shown_choice
from earmark.review_exports.label_studio.regions import spans_answer, word_fixes
from earmark.verdict import Verdict


def verdict_of(origin: Origin, annotation: Annotation, reviewer: str | None) -> Verdict:
    # With no verdict, the reviewer never saw the pre-annotation: its regions were not deleted.
    decision = annotation.value("verdict").choices
    if decision not in (["accept"], ["reject"]):
        raise EarmarkError("it says neither accept nor reject. Pick one, and update the annotation")
    flags = annotation.value("flags").choices
    verdict = Verdict(
        item=origin.item.id,
        content_hash=origin.content_hash,
        reviewer=reviewer,
        decision="reject",
        sensitive="sensitive" in flags if flags else None,
        note=_text(annotation, "note"),
        adjudicates=origin.adjudication,
        made_at=annotation.updated_at,
    )
    if decision == ["reject"]:
        return verdict
    question, answer = _text(annotation, "new_question"), _answer(origin, annotation)
    question = None if question == origin.item.question else question
    corrected = None if answer == origin.item.answer else answer
    fixes = word_fixes(origin, annotation) if origin.form == "words" else ()
    return verdict.replace(
        decision="edit" if question or corrected or fixes else "accept",
        question=question,
        answer=corrected,
        word_fixes=fixes,
        checked_words=tuple(c for c in origin.checks if origin.clip.to_clip(c.word.span)),
    )


def _text(annotation: Annotation, control: str) -> str | None:
    return "\n".join(annotation.value(control).text).strip() or None


def _answer(origin: Origin, annotation: Annotation) -> Answer:
    machines = origin.item.answer
    if origin.form == "words":
        return machines
    if origin.form == "spans":
        return spans_answer(origin, annotation)
    if isinstance(machines, ChoiceAnswer):
        picked = annotation.value("choice").choices
        for choice in machines.choices:
            if picked == [shown_choice(choice)]:
                return machines.replace(correct=choice.id)
        raise EarmarkError("it picks none of the item's choices. Pick one")
    low, high = _number(annotation, "number"), _number(annotation, "up_to")
    if low is None:
        raise EarmarkError("its number is empty. Fill it in")
    if high is None or high == low:
        return NumberAnswer(value=low)
    if high < low:
        raise EarmarkError(f'"Up to" is {high}, below the count of {low}. Raise or empty it')
    return RangeAnswer(low=low, high=high)


def _number(annotation: Annotation, control: str) -> int | None:
    number = annotation.value(control).number
    if number is not None and (number < 0 or not number.is_integer()):
        raise EarmarkError(f"{number:g} is not a whole number of 0 or more. Round it")
    return None if number is None else int(number)
