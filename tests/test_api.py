import json
import re
from pathlib import Path

import pytest

from earmark.api import EarmarkError, open_release
from tests.support.made_releases import recording, spans, write_release
from tests.support.transcripts import transcript_of

ADS, ENTITIES = "advertisement_localization", "named_entity_localization"


@pytest.fixture
def folder(tmp_path):
    talk = [recording("a", spans((0, 3.95)), transcript=transcript_of(["word " * 50]))]
    return write_release(tmp_path / "demo" / "release", **{ADS: talk, ENTITIES: talk})


def test_the_documented_example_runs(folder, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    monkeypatch.chdir(tmp_path)
    example = re.search(r"(?s)```python\n(.*?)```", page)[1]
    exec(example, {"my_model": lambda audio, prompt: '[{"start": 0, "end": 3.95}]'})
    assert capsys.readouterr().out == "100.0 None 0\n"


@pytest.mark.parametrize(("task", "field"), [(ADS, "prompt"), (ENTITIES, "question")])
def test_items_have_the_prompts_of_the_rows(folder, task, field):
    [row] = json.loads((folder / "blab" / f"{task}.json").read_text())
    [item] = open_release(folder).items(task)
    assert (item.prompt, item.audio) == (row[field], folder / "audio" / row["audio"])
    assert item.answer.marks[0].span.end_ms == 3950


def test_a_task_that_the_release_lacks_is_not_taken_for_an_empty_one(folder):
    release = open_release(folder)
    for items in (release.items("entire_duration"), release.exam_questions()):
        with pytest.raises(EarmarkError, match=f"It has: {ADS}"):
            next(items)
