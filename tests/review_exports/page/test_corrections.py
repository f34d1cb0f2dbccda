import pytest
from playwright.sync_api import expect

from earmark.item import NumberAnswer, RangeAnswer
from earmark.verdict import TimedWord, WordFix
from tests.support.review_cards import said, spans_of


def test_clicks_on_words_move_an_ads_edges_and_a_key_takes_up_a_near_miss(ann, saved):
    ann.word("Anyway").click()
    ann.word("code").click()
    ann.press("ArrowDown", "ArrowDown", "x", "a")

    verdict = saved()["ads"]
    assert verdict.decision == "edit"
    assert spans_of(verdict.answer) == [said("Anyway", "code"), said("Subscribe", "newsletter.")]


def test_an_ad_outside_every_excerpt_is_added_from_the_whole_transcript(ann, saved):
    ann.press("x", "t")
    ann.word("Buy", "#whole").click()
    ann.press("a")
    expect(ann.page.locator("#toast")).to_contain_text("last word")
    ann.word("kettles.", "#whole").click()
    ann.press("a")

    assert spans_of(saved()["ads"].answer) == [said("Buy", "kettles.")]


def test_ads_that_run_into_each_other_become_one(ann, saved):
    ann.press("n")
    ann.word("promo").click()
    ann.word("everyone.").click()
    ann.press("a")

    assert spans_of(saved()["ads"].answer) == [said("Our", "everyone.")]


def test_a_missed_entity_gets_its_category_and_shift_moves_the_far_edge(ann, saved):
    ann.go_to("Named entity")
    ann.word("York").click(modifiers=["Shift"])
    ann.press("n")
    ann.word("Grace").dblclick()
    ann.page.get_by_label("Category").select_option("Person")
    ann.page.locator("dialog").get_by_role("button", name="Add").click()
    ann.press("a")

    assert [(mark.span, mark.label) for mark in saved()["entities"].answer.marks] == [
        (said("Ada"), "Person"),
        (said("Grace"), "Person"),
        (said("York"), "Location"),
    ]


def test_a_word_is_fixed_only_with_times_that_import_takes(ann, saved, sample):
    ann.go_to("Word localization")
    ann.word("socks.").click()
    for end, problem in (("0:01", "after the start"), ("9:00", "recording ends"), ("x", "like")):
        ann.fill({"Word": "stocks.", "End": end})
        ann.press("Enter")
        expect(ann.page.locator(".problem")).to_contain_text(problem)
    longer = said("socks.").replace(end_ms=said("socks.").end_ms + 40)
    ann.fill({"End": str(longer.end_s).replace(".", ",")})
    ann.press("Enter", "a")

    verdict = saved()["words"]
    before = TimedWord(text="socks.", span=said("socks."))
    after = TimedWord(text="stocks.", span=longer)
    assert verdict.word_fixes == (WordFix(before=before, after=after),)
    assert (verdict.decision, verdict.checked_words) == ("edit", sample.cards["words"].checks)


def test_a_words_edge_is_dragged_on_the_waveform(ann, saved, sample):
    ann.go_to("Word localization")
    waveform = ann.page.locator(".waveform").first
    ann.drag((waveform.locator(".edge.end"), 0.5), (waveform, 0.9))
    ann.press("a")

    [fix] = saved()["words"].word_fixes
    excerpt = sample.cards["words"].excerpts[0].span
    assert fix.after.span.start_ms == said("socks.").start_ms
    assert fix.after.span.end_ms == pytest.approx(
        excerpt.start_ms + 0.9 * excerpt.duration_ms, abs=5
    )


def test_a_count_that_is_still_being_typed_is_accepted_with_the_item(ann, saved):
    ann.go_to("Speaker number")
    expect(ann.page.locator(".excerpt strong")).to_have_text(["Voice A", "Voice B"])
    ann.press("1", "2", "a")

    assert saved()["count"].answer == NumberAnswer(value=12)


def test_a_range_that_runs_backwards_cannot_be_accepted(ann, saved):
    ann.go_to("Speaker number")
    ann.press("3", "Tab", "1", "a")
    expect(ann.page.locator("#count")).to_contain_text("0 of")
    ann.page.get_by_label("Up to").fill("5")
    ann.click("Accept corrected")

    assert saved()["count"].answer == RangeAnswer(low=3, high=5)


def test_a_duration_follows_its_spans(ann, saved):
    ann.go_to("Event duration")
    ann.word("Grace").click()
    ann.press("a")

    verdict = saved()["event"]
    assert [mark.span for mark in verdict.basis] == [said("Grace", "yesterday")]
    assert verdict.answer == NumberAnswer(value=2)


def test_a_level_a_question_a_note_and_a_flag_are_saved(ann, saved):
    ann.go_to("Emotion ranking")
    ann.press("5", "s", "c")
    ann.type("Says a name.")
    ann.press("Enter", "q")
    ann.page.locator("#question").fill("How lively?")
    ann.click("Accept corrected")

    verdict = saved()["level"]
    assert (verdict.answer.correct, verdict.question) == ("5", "How lively?")
    assert (verdict.note, verdict.sensitive) == ("Says a name.", True)


def test_an_event_is_added_by_dragging_and_may_happen_again(ann, saved):
    ann.go_to("Speaker number")
    waveform = ann.page.locator(".waveform").first
    ann.drag((waveform, 0.1), (waveform, 0.85))
    ann.click("It happens again")
    ann.fill({"What is heard": "bell", "Question": "How long?", "Start": "1:00", "End": "1:05"})
    ann.press("Enter")

    verdict = saved()["count"]
    [event] = verdict.added
    assert (verdict.decision, event.subject, event.answer.value) == (None, "bell", 7)
    assert len(event.evidence) == 2


def test_a_written_question_needs_distinct_choices_and_a_right_one(ann, saved):
    ann.press("w")
    ann.fill({"Question": "Why so glad?", "Choice 1": "Socks", "Choice 3": "socks "})
    ann.press("Enter")
    expect(ann.page.locator(".problem")).to_contain_text("the same")
    ann.fill({"Choice 3": "Rivers"})
    ann.press("Enter")
    expect(ann.page.locator(".problem")).to_contain_text("Mark the right")
    ann.page.get_by_label("Choice 3 is right").check()
    ann.press("Enter")

    [written] = saved()["ads"].added
    assert [choice.text for choice in written.answer.choices] == ["Socks", "Rivers"]
    assert (written.task, written.answer.position) == ("emotion_reasoning", 1)


def test_a_question_gets_other_choices(ann, saved):
    ann.go_to("Emotion reasoning")
    ann.click("Rewrite the choices")
    ann.fill({"Choice 2": "Relief"})
    ann.press("Enter", "2", "a")

    answer = saved()["reason"].answer
    assert [choice.text for choice in answer.choices] == ["A $5 prize", "Relief"]
    assert answer.correct == "2"


def test_a_correction_that_is_changed_back_is_a_plain_accept(ann, saved):
    ann.word("Anyway").click()
    ann.word("Our").click()
    ann.press("x", "x", "a")

    assert saved()["ads"].decision == "accept"
