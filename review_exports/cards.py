"""Turns items into the cards that reviewers get."""

from bisect import bisect_left
from itertools import accumulate

from earmark.item import SpansAnswer
from earmark.review_exports.batch import Card, Excerpt
from earmark.settings import Settings
from earmark.span import Span
from earmark.stages.review.docket import Case
from earmark.stages.review.forms import form_of
from earmark.stages.review.listening import Listening, listening
from earmark.transcript import Transcript, Word


class WordFinder:
    def __init__(self, transcript: Transcript | None) -> None:
        self.language = transcript.language if transcript else "en"
        words = transcript.words if transcript else []
        self._words = sorted(words, key=lambda word: word.span.start_ms)
        self._starts = [word.span.start_ms for word in self._words]
        self._latest_ends = list(accumulate((word.span.end_ms for word in self._words), max))

    def overlapping(self, span: Span) -> tuple[Word, ...]:
        first = bisect_left(self._latest_ends, span.start_ms)
        near = self._words[first : bisect_left(self._starts, span.end_ms)]
        return tuple(
            word for word in near if span.overlap_ms(word.span) or span.contains(word.span)
        )


def card_of(case: Case, words: WordFinder, settings: Settings, adjudication: bool) -> Card:
    item, form, heard = case.item, form_of(case.item), listening(case.item, settings)
    if form == "words":
        item = item.replace(answer=SpansAnswer(marks=(*heard.doubtful_words, *heard.sampled_words)))
    return Card(
        item=item,
        content_hash=case.content_hash,
        form=form,
        title=case.recording.credit.title,
        why=_why(case, heard),
        excerpts=tuple(
            Excerpt(
                audio=item.audio,
                span=stretch.span,
                role=stretch.role,
                marks=stretch.marks,
                words=words.overlapping(stretch.span),
            )
            for stretch in heard.stretches
        ),
        checks=heard.checks,
        earlier=tuple(case.verdicts) if adjudication else (),
        language=words.language,
        transcript=case.transcript,
    )


def _why(case: Case, heard: Listening) -> str:
    item = case.item
    reasons = []
    if case.judgement.state == "disputed":
        reasons.append("Its reviewers disagree.")
    if case.draft is None:
        reasons.append("A reviewer wrote it.")
    if heard.sampled_words:
        reasons.append(
            f"Words to check, of {len(item.marks):,}: {len(heard.doubtful_words)} in doubt "
            f"and {len(heard.sampled_words)} drawn at random."
        )
    elif item.confidence is not None:
        reasons.append(f"The model's confidence is {item.confidence:.0%}.")
    if near := {mark for s in heard.stretches if s.role == "near_miss" for mark in s.marks}:
        reasons.append(f"Near misses to hear: {len(near)}.")
    return " ".join(reasons) or "It has yet to be checked."
