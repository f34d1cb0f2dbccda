"""A BLAB task's items as queries."""

from collections.abc import Iterator
from functools import lru_cache, partial

from earmark.annotator_prompts.loader import load_prompt
from earmark.errors import UsageError
from earmark.stages.annotators.llm.quoting import quoted, require_shown
from earmark.stages.blab.table import TASKS
from earmark.stages.context import Context
from earmark.stages.experiments.query import Query, Sound
from earmark.stages.experiments.setting import Setting
from earmark.stages.release.reader import Release

PROMPT = "evaluation/blab.j2"


def blab_queries(
    context: Context, release: Release, task: str, setting: Setting
) -> Iterator[Query]:
    if others := [name for name in setting.inputs if name not in ("audio", "transcript")]:
        raise UsageError(f"Only the exam has {others[0]}. Give {task} audio, transcript or both.")
    template = load_prompt(context.workspace, PROMPT)
    answer_format = release.manifest.tasks[task].answer_format
    # Some tasks rest on no transcript, and borrow that of another task.
    transcripts = {
        path.removeprefix("transcripts/").partition("-")[0]: path
        for path in release.manifest.checksums
        if path.startswith("transcripts/")
    }
    # A recording's items come together, so the last transcript is the only one worth keeping.
    timed_lines = lru_cache(maxsize=1)(partial(_timed_lines, release))
    for released in release.items(task):
        item, lines, lacks = released.item, "", None
        prompt = TASKS[task].prompt(item, answer_format)
        if "transcript" in setting.inputs:
            path = released.transcript or transcripts.get(item.audio.id)
            lines = timed_lines(path) if path else ""
            lacks = None if path else "The release has no transcript of its recording."
        values = {"prompt": prompt, "transcript": lines, "reasoning": setting.reasoning}
        sound = Sound(item.audio, release.audio_path(item.audio))
        yield Query(
            id=item.id,
            audio_name=item.audio.file_name,
            prompt=prompt,
            text=require_shown(template, values, "prompt", "transcript"),
            sound=sound if "audio" in setting.inputs else None,
            lacks=lacks,
        )


def _timed_lines(release: Release, path: str) -> str:
    return "\n".join(
        f"{sentence.span.start_s:.1f} to {sentence.span.end_s:.1f}: {quoted(sentence.text)}"
        for sentence in release.transcript_at(path).sentences
    )
