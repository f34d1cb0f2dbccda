import shutil
from functools import partial
from pathlib import Path

import pytest

from earmark.errors import RecordingFailed, Unavailable
from tests.support.mmau import question_of
from tests.support.tiny_diffusion import save_clip, save_pipeline

ANIMALS = question_of("Who calls?", "A dog", "A cat", "An owl")


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    return str(save_pipeline(tmp_path_factory.mktemp("pipeline")))


@pytest.fixture
def paint(run, pipeline):
    return partial(run, model=pipeline, size=32, steps=2)


def test_an_image_depends_on_its_prompt_and_not_on_its_batch(paint, pixels, workspace):
    together = paint([ANIMALS])[0].value.pictures
    shutil.rmtree(Path(workspace.location, "results"))
    apart = paint([question_of("Who calls?", "An owl", "A dog", correct=1)], batch_size=1)
    owl, dog = apart[0].value.pictures
    # A batch changes the order of floating-point sums, and nothing else.
    assert abs(pixels(dog) - pixels(together[0])).max() <= 1
    assert abs(pixels(owl) - pixels(together[2])).max() <= 1
    assert abs(pixels(owl) - pixels(dog)).mean() > 5
    assert dog.prompt == "A clear, realistic photograph of a dog. Context: Who calls?"


def test_a_new_attempt_changes_that_image_alone(paint):
    before = paint([ANIMALS])[0].value.pictures
    after = paint([ANIMALS], {("q", "1"): 1})[0].value.pictures
    assert [a == b for a, b in zip(before, after, strict=True)] == [True, False, True]


def test_past_clips_limit_the_subject_goes_and_the_choice_is_never_cut(paint):
    wordy = question_of("Which animal is calling in the distance near the end?", "A dog", "A cat")
    shortened, failed = paint(
        [wordy, question_of("Who?", "A dog", "A " + "very " * 15 + "big cat")]
    )
    assert shortened.value.pictures[0].prompt == "A clear, realistic photograph of a dog."
    assert isinstance(failed, RecordingFailed)
    assert "too long" in str(failed)


def test_the_safety_checkers_black_image_is_a_failure(paint, tmp_path, workspace):
    strict = save_pipeline(tmp_path / "strict", flags_everything=True)
    (outcome,) = paint([ANIMALS], model=str(strict))
    assert isinstance(outcome, RecordingFailed)
    assert "safety checker" in str(outcome)
    assert workspace.files.names("images") == []


def test_clip_scores_the_stored_images(paint, tmp_path):
    plain = paint([ANIMALS])[0].value.pictures
    scored = paint([ANIMALS], clip_model=str(save_clip(tmp_path / "clip")))[0].value.pictures
    assert tuple(picture.replace(match=None) for picture in scored) == plain
    assert len({picture.match for picture in scored}) == 3


def test_a_folder_with_another_kind_of_model_is_refused(paint, pipeline):
    encoder = f"{pipeline}/text_encoder"
    for setting in ("model", "clip_model"):
        (outcome,) = paint([ANIMALS], **{setting: encoder})
        assert isinstance(outcome, Unavailable)
        assert f"Set images.{setting} to" in str(outcome)
