"""Reads an annotation's regions as spans of the recording, or as fixes to its words."""

from earmark.errors import EarmarkError
from earmark.item import Mark, SpansAnswer
from earmark.review_exports.label_studio.exported import Annotation, Result
from earmark.review_exports.label_studio.origin import NEAR_MISS, Origin
from earmark.span import Span, merged
from earmark.verdict import TimedWord, WordFix


def spans_answer(origin: Origin, annotation: Annotation) -> SpansAnswer:
    """Marks that the clip does not hold were never shown, and stay as they are."""
    marks = [mark for mark in origin.item.marks if not origin.clip.to_clip(mark.span)]
    for region in _answer_regions(annotation):
        span, label = _span(origin, region), _label(origin, region)
        same = (mark for mark in origin.item.marks if (mark.span, mark.label) == (span, label))
        marks.append(next(same, None) or Mark(span=span, text="", label=label))
    if set(marks) == set(origin.item.marks):
        return SpansAnswer(marks=origin.item.marks)
    return SpansAnswer(marks=tuple(sorted(dict.fromkeys(marks), key=lambda m: m.span.start_ms)))


def word_fixes(origin: Origin, annotation: Annotation) -> tuple[WordFix, ...]:
    """A deleted word was not said, unless a new region of the same text takes its place."""
    texts = {r.id: " ".join(r.value.text).strip() for r in annotation.results("word")}
    shown = {
        identity: TimedWord(text=mark.text, span=mark.span)
        for identity, mark in origin.marks.items()
        if origin.clip.to_clip(mark.span)
    }
    regions = _answer_regions(annotation)
    deleted = [word for key, word in shown.items() if all(key != r.id for r in regions)]
    fixes = []
    for region in regions:
        span, text, before = _span(origin, region), texts.get(region.id), shown.get(region.id or "")
        if not before:
            redrawn = (w for w in deleted if w.span.overlap_ms(span) and text in (None, "", w.text))
            if before := next(redrawn, None):
                deleted.remove(before)
        text = text or (before.text if before else None)
        if not text:
            raise EarmarkError(f"the new word at {span} has no text. Select it, and type the word")
        after = TimedWord(text=text, span=span)
        if after != before:
            fixes.append(WordFix(before=before, after=after))
    return (*fixes, *(WordFix(before=word) for word in deleted))


def _answer_regions(annotation: Annotation) -> list[Result]:
    return [r for r in annotation.results("regions") if NEAR_MISS not in r.value.labels]


def _label(origin: Origin, region: Result) -> str | None:
    if not origin.labels:
        return None
    label = next(iter(region.value.labels), None)
    if label not in origin.labels:
        raise EarmarkError(
            f"a region is labelled {label!r}, but this question asks for "
            f"{', '.join(origin.labels)}. Relabel or delete it"
        )
    return label


def _span(origin: Origin, region: Result) -> Span:
    start, end = region.value.start, region.value.end
    if start is None or end is None or end <= max(start, 0):
        raise EarmarkError("a region has no length. Delete it, or draw it again")
    drawn = Span.from_seconds(max(start, 0), end)
    where = f"the region at {drawn} of the clip"
    span = origin.clip.to_recording(drawn)
    if span is None:
        raise EarmarkError(f"{where} holds only the silence between excerpts. Move or delete it")
    known = origin.marks | origin.near_misses
    # An edge that was left alone is the mark's own, which may lie beyond the clip.
    if (mark := known.get(region.id or "")) and (shown := origin.clip.to_clip(mark.span)):
        span = Span(
            start_ms=mark.span.start_ms if drawn.start_ms == shown.start_ms else span.start_ms,
            end_ms=mark.span.end_ms if drawn.end_ms == shown.end_ms else span.end_ms,
        )
    # A slip of the mouse into the next excerpt must not mark minutes that nobody heard.
    bridges = merged(mark.span for mark in known.values())
    for cut in origin.clip.cuts_within(span):
        if not any(bridge.contains(cut) for bridge in bridges):
            raise EarmarkError(
                f"{where} runs from one excerpt into the next, over {cut} of the recording, "
                "which the clip skips. End it inside its excerpt"
            )
    return span
