"""A card as a Label Studio task, with the machine's answer as its pre-annotation."""

from collections.abc import Iterator

from pydantic import JsonValue

from earmark.item import ChoiceAnswer, NumberAnswer, RangeAnswer, SpansAnswer
from earmark.review_exports.batch import Card
from earmark.review_exports.label_studio.origin import NEAR_MISS, Origin, shown_choice
from earmark.review_exports.span_names import span_noun
from earmark.span import clock
from earmark.transcript import join_words
from earmark.verdict import Verdict

Json = dict[str, JsonValue]


def region_labels(origin: Origin) -> tuple[str, ...]:
    """Empty where regions are no part of the answer."""
    if origin.form == "words":
        return ("Word",)
    if origin.form == "spans":
        return origin.labels or (span_noun(origin.item.task).capitalize(),)
    return ()


def task_of(card: Card, origin: Origin, audio_url: str | None) -> Json:
    item = card.item
    about = [f"{card.title} ({clock(item.audio.duration_ms)}). {card.why}"]
    data: Json = {
        "item": item.id,
        "question": item.question,
        "about": "\n".join(about + [_told(verdict) for verdict in card.earlier]),
    }
    if audio_url:
        data |= {"audio": audio_url, "transcript": list(_paragraphs(card, origin))}
    if isinstance(item.answer, ChoiceAnswer):
        data["choices"] = [{"value": shown_choice(choice)} for choice in item.answer.choices]
    data["earmark"] = origin.model_dump(mode="json", exclude_none=True)
    target = "audio" if audio_url else "question"
    results = [result | {"to_name": target} for result in (*_regions(origin), *_answer(origin))]
    prediction: Json = {"model_version": "earmark", "result": list(results)}
    if item.confidence is not None:
        prediction["score"] = item.confidence
    return {"data": data, "predictions": [prediction]}


def _paragraphs(card: Card, origin: Origin) -> Iterator[Json]:
    """One for each piece of the clip, headed by its place in the recording."""
    for piece, start_ms in origin.clip.placed:
        inside = [excerpt for excerpt in card.excerpts if piece.contains(excerpt.span)]
        heading = [str(piece)]
        if card.form == "count":
            heading += [mark.label for e in inside for mark in e.marks if mark.label]
        if all(excerpt.role == "near_miss" for excerpt in inside):
            heading.append("near miss")
        words = dict.fromkeys(word for excerpt in inside for word in excerpt.words)
        in_order = sorted(words, key=lambda word: word.span.start_ms)
        yield {
            "author": ", ".join(heading),
            "text": join_words((word.text for word in in_order), card.language),
            "start": start_ms / 1000,
            "end": (start_ms + piece.duration_ms) / 1000,
        }


def _regions(origin: Origin) -> Iterator[Json]:
    labels = region_labels(origin)
    for identity, mark in (origin.marks | origin.near_misses).items() if labels else ():
        span = origin.clip.to_clip(mark.span)
        if span is None:
            continue
        is_near_miss = identity in origin.near_misses
        label = NEAR_MISS if is_near_miss else mark.label or labels[0]
        region: Json = {"id": identity, "original_length": origin.clip.duration_ms / 1000}
        times: Json = {"start": span.start_s, "end": span.end_s, "channel": 0}
        yield region | _result("regions", "labels", times | {"labels": [label]})
        if origin.form == "words":
            yield region | _result("word", "textarea", times | {"text": [mark.text]})


def _answer(origin: Origin) -> Iterator[Json]:
    match origin.item.answer:
        case NumberAnswer(value=value):
            yield _result("number", "number", {"number": value})
        case RangeAnswer(low=low, high=high):
            yield _result("number", "number", {"number": low})
            yield _result("up_to", "number", {"number": high})
        case ChoiceAnswer() as answer:
            picked = shown_choice(answer.choices[answer.position])
            yield _result("choice", "choices", {"choices": [picked]})
    yield _result("verdict", "choices", {"choices": ["accept"]})


def _result(control: str, kind: str, value: Json) -> Json:
    return {"from_name": control, "type": kind, "value": value}


def _told(verdict: Verdict) -> str:
    """An earlier verdict, for an adjudicator."""
    answer = None
    match verdict.answer:
        case SpansAnswer(marks=marks):
            answer = ", ".join(str(mark.span) for mark in marks) or "none"
        case NumberAnswer(value=value):
            answer = str(value)
        case RangeAnswer(low=low, high=high):
            answer = f"{low} to {high}"
        case ChoiceAnswer() as chosen:
            answer = chosen.choices[chosen.position].text
    parts = filter(None, (verdict.decision, answer, verdict.question, verdict.note))
    return f"{verdict.reviewer or 'A reviewer'}: {'; '.join(parts)}"
