import numpy as np
import pytest

from earmark.errors import RecordingFailed, Unavailable
from earmark.stages.exam.images.picturable import why_cards
from tests.support.mmau import question_of


@pytest.mark.parametrize(
    "choice",
    [
        *("An hour", "Thirty minutes", "Twice", "forty-nine", "2.14 seconds", "D#:min7/1", "Bb"),
        *("A minor", "Subdominant", "'peace of mind'", "None of the above", "The second speaker"),
    ],
)
def test_one_choice_that_no_picture_shows_gives_cards(choice):
    assert why_cards(question_of("What is heard?", "A dog", choice))


@pytest.mark.parametrize("choice", ["A man", "E-bass", "A children's choir", "A stone", "No Doubt"])
def test_things_get_pictures(choice):
    assert why_cards(question_of("What is heard?", "A dog", choice)) is None


def test_choices_that_would_share_a_picture_get_cards(run):
    (outcome,) = run([question_of("Where is the stress?", "I DID go", "I did GO")])
    assert len({picture.digest for picture in outcome.value.pictures}) == 2


def test_cards_need_no_model_and_pictures_name_the_fix(run):
    heard = question_of("Which word appears first", "cat", "dog")
    pictured, cards = run([question_of("What is heard?", "cat", "dog"), heard])
    assert isinstance(pictured, Unavailable)
    assert "images.model" in str(pictured)
    assert [picture.kind for picture in cards.value.pictures] == ["card", "card"]


def test_cards_share_one_size_and_stay_inside_their_margins(run, pixels):
    def ink(*choices):
        cards = run([question_of("How many?", *choices)])[0].value.pictures
        return [np.argwhere(pixels(card) < 128) for card in cards]

    alone, _ = ink("8", "9")
    beside_long, *others = ink("8", "Many words in a row " * 12, "x" * 90)
    assert np.ptp(beside_long[:, 0]) < np.ptp(alone[:, 0]) / 3
    assert all(marks.min() >= 36 and marks.max() <= 476 for marks in others)


@pytest.mark.parametrize(
    ("choice", "cause"),
    [("3 犬", "no '犬'"), ("word " * 5000, "too long")],
    ids=["glyph", "length"],
)
def test_a_card_that_would_be_unreadable_fails(run, choice, cause):
    (outcome,) = run([question_of("How many?", "2", choice)])
    assert isinstance(outcome, RecordingFailed)
    assert cause in str(outcome)


@pytest.mark.parametrize(
    ("font", "cause"), [("no.ttf", "not exist"), ("workspace.json", "not a font")]
)
def test_a_bad_font_is_named(run, font, cause):
    assert cause in str(run([question_of("How many?", "2", "3")], font=font)[0])
