import pytest
from pydantic import ValidationError

from earmark.item import Choice, ChoiceAnswer, Item, Mark, RangeAnswer, SpansAnswer
from earmark.recording import Audio
from earmark.span import Span

MARK = Mark(span=Span(start_ms=100, end_ms=900), text="an ad", confidence=0.6, origin="a model")
ITEM = Item(
    id="ads-1",
    task="ads",
    audio=Audio(id="0" * 16, samples=16_000),
    question="When?",
    answer=SpansAnswer(marks=(MARK,)),
)
YES, NO = Choice(id="y", text="Yes"), Choice(id="n", text="No")


def with_mark(**changes):
    return ITEM.replace(answer=SpansAnswer(marks=(MARK.replace(**changes),)))


def test_a_span_past_the_end_of_the_audio_cannot_be_an_answer():
    with pytest.raises(ValidationError, match="outside its audio"):
        with_mark(span=Span(start_ms=100, end_ms=1001))


def test_the_content_hash_follows_what_a_reviewer_judges():
    same = [with_mark(confidence=0.9, origin="another"), ITEM.replace(near_misses=(MARK,))]
    other = [with_mark(span=Span(start_ms=101, end_ms=900)), ITEM.replace(question="Where?")]
    assert {item.content_hash for item in same} == {ITEM.content_hash}
    assert ITEM.content_hash not in {item.content_hash for item in other}


def test_a_choice_answer_survives_shuffling():
    answer = ChoiceAnswer(choices=(YES, NO), correct="n")
    assert (answer.position, answer.replace(choices=(NO, YES)).position) == (1, 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ChoiceAnswer(choices=(YES, NO), correct="maybe"),
        lambda: ChoiceAnswer(choices=(YES, YES.replace(id="again")), correct="y"),
        lambda: ChoiceAnswer(choices=(YES,), correct="y"),
        lambda: RangeAnswer(low=4, high=3),
    ],
)
def test_an_invalid_answer_cannot_be_made(make):
    with pytest.raises(ValidationError):
        make()
