import json

import pytest

from earmark.api import EarmarkError, score


def question(name, domain, answer_id):
    return {
        "id": name,
        "audio_id": f"./audio/{name}.flac",
        "domain": domain,
        "question": "Which animal?",
        "choices": ["Dog", "Cat"],
        "answer_id": answer_id,
        "question_de": "Welches Tier?",
        "choices_de": ["Hund", "Katze"],
        "question_ja": "どの動物？",
        "choices_ja": ["犬", "猫"],
    }


@pytest.fixture
def release(tmp_path):
    (tmp_path / "exam").mkdir()
    splits = {
        "test": [question("a", "sound", "1"), question("b", "music", "2")],
        "train": [question("c", "sound", "1")],
    }
    for split, rows in splits.items():
        (tmp_path / "exam" / f"{split}.json").write_text(json.dumps(rows))
    return tmp_path


def test_accuracy_by_language_and_domain(release):
    rows = [
        {"id": "a", "prediction": "Dog"},
        {"id": "b", "language": "en-GB", "prediction": "猫"},
        {"audio": "a.flac", "prompt": "Frage: Welches Tier? Hund, Katze", "prediction": "Hund"},
    ]
    result = score(release, "exam", rows)
    assert (result.accuracy, result.missing_items) == (75, ("b (de)",))
    assert {k: part.accuracy for k, part in result.by_language.items()} == {"en": 100, "de": 50}
    assert {k: part.accuracy for k, part in result.by_domain.items()} == {"music": 50, "sound": 100}
    assert result.by_language_and_domain["de"]["music"].accuracy == 0
    assert [note.split(": ")[-1] for note in result.notes[:2]] == ["splits train.", "languages ja."]


def test_named_splits_and_languages_count_in_full(release):
    rows = [{"id": "a", "prediction": "犬"}]
    result = score(release, "exam", rows, splits=["test", "train"], languages=["ja"])
    assert (result.accuracy, result.missing_items) == (33.3333, ("b (ja)", "c (ja)"))
    with pytest.raises(EarmarkError, match="Choose from: de, en, ja"):
        score(release, "exam", rows, languages=["fr"])


def test_lang_names_the_language_too(release):
    result = score(release, "exam", [{"id": "a", "lang": "de", "prediction": "A"}])
    assert list(result.by_language) == ["de"]


@pytest.mark.parametrize(("listed", "warned"), [("A. Dog B. Cat", False), ("A. Cat B. Dog", True)])
def test_choices_that_were_asked_in_another_order_are_noted(release, listed, warned):
    rows = [{"id": "a", "prompt": f"Which animal? {listed}", "prediction": "A"}]
    assert ("in another order" in score(release, "exam", rows).notes[0]) == warned


def test_an_answer_counted_from_zero_is_refused(tmp_path):
    (file := tmp_path / "test.json").write_text(json.dumps([question("a", "sound", "0")]))
    with pytest.raises(EarmarkError, match=r"row 1.* from 1 to 2"):
        score(file, "exam", [])
