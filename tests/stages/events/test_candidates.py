from hypothesis import given
from hypothesis import strategies as st

from earmark.diarization import Resemblance
from earmark.item import Mark
from earmark.span import Span
from earmark.stages.events.candidates import (
    ad_breaks,
    in_order_of_asking,
    sound_events,
    talking_times,
)
from earmark.stages.events.pointing import moment_in
from tests.support.turns import diarization_of, seconds


def times(*turns, **others):
    return {e.marks[0].label: e.seconds for e in talking_times(diarization_of(*turns, **others))}


def mark(start, end, confidence=0.9, **others):
    return Mark(span=seconds(start, end), text="", confidence=confidence, **others)


def test_a_short_pause_counts_unless_someone_else_fills_it():
    turns = ("A", 0, 10), ("A", 11, 20), ("B", 20, 21), ("A", 21, 30), ("A", 35, 40), ("B", 40, 50)
    assert times(*turns) == {"A": 34, "B": 11}


def test_a_monologue_has_no_talking_time_to_ask_for():
    assert times(("A", 0, 60), ("B", 61, 62)) == {}


def test_someone_who_is_often_talked_over_is_not_asked_about():
    assert list(times(("A", 0, 100), ("B", 90, 110))) == ["A"]


def test_neither_of_two_voices_that_may_be_one_is_asked_about():
    alike = Resemblance(speaker="C", other="A", likeness=0.75)
    assert list(times(("A", 0, 20), ("B", 20, 30), ("C", 30, 40), resemblances=(alike,))) == ["B"]


def test_only_ads_with_sure_edges_are_asked_about():
    ads = [mark(0, 30), mark(100, 130, 0.6), mark(200, 230, estimated=True), mark(300, 330)]
    assert [e.number for e in ad_breaks(ads, [mark(330.5, 345, 0.4)], 0.7)] == [1]


def test_an_ad_right_beside_another_is_not_taken_for_the_whole_break():
    ads = [mark(0, 30), mark(31, 60), mark(100, 130)]
    assert [e.number for e in ad_breaks(ads, [], 0.7)] == [3]


def test_kinds_take_turns_and_nothing_that_fills_the_recording_is_asked():
    ads = list(ad_breaks([mark(0, 10), mark(20, 30)], [], 0.7))
    sounds = list(sound_events([mark(0, 59, label="music"), mark(40, 50, label="laughter")]))
    order = in_order_of_asking([ads, sounds], seconds(0, 60))
    assert [event.kind for event in order] == ["ad", "laughter", "ad"]


@given(st.integers(0, 200_000), st.integers(3_000, 90_000))
def test_the_moment_lies_well_inside_the_event_and_is_not_its_length(start_ms, length_ms):
    span = Span(start_ms=start_ms, end_ms=start_ms + length_ms)
    [event] = sound_events([Mark(span=span, text="", label="music")])
    moment_ms = moment_in(event, "seed")
    if moment_ms is None:
        assert length_ms < 8_000
    else:
        assert span.start_ms + 1000 <= moment_ms <= span.end_ms - 1000
        assert abs(moment_ms / 1000 - event.seconds) > 2
