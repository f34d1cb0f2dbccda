"""Writes a release's exam: rows with the field names of the EXAM² paper, items and images."""

import json
from collections.abc import Callable, Iterable
from itertools import groupby

from pydantic import JsonValue

from earmark.exam import NO_LICENCE, TASK, Picture
from earmark.hashing import digest
from earmark.stages.release.exam_statistics import exam_contents
from earmark.stages.release.manifest import ReleasedExamItem, ReleasedRecording, ReleasedTask
from earmark.stages.release.writer import Omissions, ReleaseWriter

ANSWER_FORMAT = "Reply with the exact text of one choice, and nothing else."


def add_exam(
    writer: ReleaseWriter,
    selection: Iterable[ReleasedExamItem],
    omissions: Omissions,
    read_png: Callable[[Picture], bytes],
) -> None:
    """All but the audio, which joins `writer.recordings`."""
    folder, released = writer.folder, sorted(selection, key=_split)
    items = [each.item for each in released]
    for split, members in groupby(released, _split):
        rows = ",\n".join(json.dumps(_row(each), ensure_ascii=False) for each in members)
        folder.write(f"{TASK}/{split}.json", f"[\n{rows}\n]\n")
    with folder.create(f"items/{TASK}.jsonl") as lines:
        lines.writelines(f"{r.model_dump_json(exclude_none=True)}\n".encode() for r in released)
    for picture in {p.digest: p for item in items for p in item.pictures}.values():
        with folder.create(f"images/{picture.file_name}") as file:
            file.write(read_png(picture))
    for question in (item.question for item in items):
        known = writer.recordings.get(question.audio.id) if question.audio else None
        if question.audio and (known is None or known.credit.licence == NO_LICENCE):
            credited = ReleasedRecording(audio=question.audio, credit=question.credit)
            writer.recordings[question.audio.id] = credited
    # Items share their recipes' objects, so few of them need a digest.
    recipes = {id(recipe): recipe for item in items for recipe in item.provenance}
    writer.question_credits = [item.question.credit for item in items]
    writer.exam = exam_contents(items) if items else None
    writer.tasks[TASK] = ReleasedTask(
        items=len(released),
        drafts=sum(each.status == "draft" for each in released),
        answer_format=ANSWER_FORMAT,
        left_out=dict(sorted(omissions.reasons.items())),
        left_out_by_review=tuple(omissions.by_review),
        provenance=tuple({digest(recipe): recipe for recipe in recipes.values()}.values()),
    )


def _split(released: ReleasedExamItem) -> str:
    return released.item.question.split


def _row(released: ReleasedExamItem) -> dict[str, JsonValue]:
    item, question = released.item, released.item.question
    position = question.answer.position
    row: dict[str, JsonValue] = {
        "id": question.id,
        "audio_id": f"./audio/{question.audio.file_name}" if question.audio else None,
        "question": question.text,
        "choices": list(question.choices),
        "answer": question.choices[position],
        "answer_id": str(position + 1),
        "transcript": question.transcript,
        "caption": question.caption,
        # The paper names the caption after the dataset that its captioning model learned from.
        "clotho": question.caption,
    }
    for translation in item.translations:
        row[f"question_{translation.language}"] = translation.question
        row[f"choices_{translation.language}"] = list(translation.choices)
        # Indonesian's code is "id", and `answer_id` must stay the position.
        row.setdefault(f"answer_{translation.language}", translation.choices[position])
    return row | {
        "images": [f"./images/{picture.file_name}" for picture in item.pictures],
        "domain": question.domain,
        "split": question.split,
        "license": question.credit.licence,
        "status": released.status,
        "part_labels": [f"{part}: {label}" for part, label in released.labels.items()],
        "left_out": [f"{part}: {why}" for part, why in released.left_out.items()],
    }
