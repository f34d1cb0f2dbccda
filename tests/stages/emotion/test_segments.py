from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from earmark.diarization import Diarization, Turn
from earmark.span import Span
from earmark.stages.emotion.segments import single_speaker_segments
from earmark.stages.speakers.attribution import with_speakers
from earmark.transcript import Sentence
from tests.support.transcripts import transcript_of

TWELVE = "a b c d e f g h i j k l."


def segments(transcript, *turns):
    diarization = Diarization(
        turns=tuple(Turn(speaker=s, span=Span(start_ms=a, end_ms=b)) for a, b, s in sorted(turns))
    )
    spoken = with_speakers(transcript, diarization)
    return single_speaker_segments(spoken, diarization, 1500).utterances


def texts(transcript, *turns):
    return [(u.speaker, u.text) for u in segments(transcript, *turns)]


def with_words(change):
    words = transcript_of([TWELVE]).words
    changed = Sentence.of([change(index, word) for index, word in enumerate(words)], "en")
    return transcript_of([TWELVE]).replace(sentences=(changed,))


def test_short_sentences_join_and_a_scrap_is_left_out():
    transcript = transcript_of(["Oh no.", "Not that again.", "It rained all of May.", "Right."])
    assert texts(transcript, (0, 4000, "A"), (4000, 4400, "B")) == [
        ("A", "Oh no. Not that again."),
        ("A", "It rained all of May."),
    ]


def test_a_sentence_that_two_people_share_is_split():
    found = texts(transcript_of([TWELVE]), (0, 2400, "A"), (2400, 4800, "B"))
    assert found == [("A", "a b c d e f"), ("B", "g h i j k l.")]


def test_overlapped_words_are_left_out():
    found = texts(transcript_of([TWELVE]), (0, 4800, "A"), (2100, 2500, "B"))
    assert found == [("A", "a b c d e"), ("A", "h i j k l.")]


def test_a_long_pause_ends_a_segment():
    paused = with_words(lambda i, word: word.replace(span=word.span.shifted(1200 * (i > 5))))
    assert texts(paused, (0, 6000, "A")) == [("A", "a b c d e f"), ("A", "g h i j k l.")]


def test_words_with_guessed_times_or_no_voice_are_no_segment():
    assert texts(with_words(lambda _, word: word.replace(estimated=True)), (0, 4800, "A")) == []
    assert texts(transcript_of([TWELVE])) == []
    assert texts(transcript_of([TWELVE]), *((at, at + 50, "A") for at in range(0, 4800, 400))) == []


@given(st.lists(st.tuples(st.integers(0, 19_000), st.integers(1, 9000), st.sampled_from("ABC"))))
def test_no_segment_holds_another_voice_or_another_segment(drawn):
    turns = [(start, start + length, speaker) for start, length, speaker in drawn[:6]]
    found = segments(transcript_of([TWELVE] * 4), *turns)
    assert all(a.span.end_ms <= b.span.start_ms for a, b in pairwise(found))
    for one in found:
        others = [Span(start_ms=a, end_ms=b) for a, b, speaker in turns if speaker != one.speaker]
        assert not any(one.span.overlap_ms(other) for other in others)
        assert one.span.duration_ms >= 1500
