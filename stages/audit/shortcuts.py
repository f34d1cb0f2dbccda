"""Fixed ways of answering, which need neither the audio nor a model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from earmark.item import ChoiceAnswer
from earmark.stages.audit.cases import Case, right_numbers, spans_of
from earmark.stages.audit.evidence import by_accuracy, by_frames
from earmark.stages.audit.result import Shortcut
from earmark.stages.scoring.frame_f1 import FRAME_S, frames

_ADS = "advertisement_localization"
# Or else a task whose every answer is 2 would have a chance level of 100%.
_FEWEST_NUMBERS = 4


def fixed_shortcuts(cases: Sequence[Case]) -> Iterator[Shortcut]:
    """Of one task."""
    if choices := [case.answer for case in cases if isinstance(case.answer, ChoiceAnswer)]:
        yield from _positions(cases, choices)
        yield from _lengths(cases, choices)
        yield from _most_common_choice(cases, choices)
    elif right_numbers(cases[0]):
        yield _most_common_number(cases)
    elif cases[0].task == _ADS:
        yield from _ad_places(cases)


def plausible_numbers(cases: Sequence[Case]) -> int:
    """How many a blind guess is drawn from: all from the task's lowest answer to its highest."""
    ranges = list(map(right_numbers, cases))
    return max(_FEWEST_NUMBERS, max(r.stop for r in ranges) - min(r.start for r in ranges))


def _positions(cases: Sequence[Case], answers: Sequence[ChoiceAnswer]) -> Iterator[Shortcut]:
    counts = Counter(answer.position for answer in answers)
    places = range(max(len(answer.choices) for answer in answers))
    chances = [[(place < len(a.choices)) / len(a.choices) for a in answers] for place in places]
    right = [answer.position == 0 for answer in answers]
    yield by_accuracy("first_choice", "always the first choice", cases, right, chances[0])
    if best := max(places, key=lambda place: counts[place] - sum(chances[place])):
        right = [answer.position == best for answer in answers]
        description = f"always choice {best + 1}"
        yield by_accuracy("best_position", description, cases, right, chances[best], len(places))


def _lengths(cases: Sequence[Case], answers: Sequence[ChoiceAnswer]) -> Iterator[Shortcut]:
    """In characters. Of equals, the first is taken."""
    chances = [1 / len(answer.choices) for answer in answers]
    longest = [max(a.choices, key=lambda choice: len(choice.text)).id == a.correct for a in answers]
    shortest = [min(a.choices, key=lambda c: len(c.text)).id == a.correct for a in answers]
    yield by_accuracy("longest_choice", "the longest choice", cases, longest, chances)
    yield by_accuracy("shortest_choice", "the shortest choice", cases, shortest, chances)


def _most_common_choice(
    cases: Sequence[Case], answers: Sequence[ChoiceAnswer]
) -> Iterator[Shortcut]:
    """For tasks with a fixed scale, where shuffling hides no "Neutral"."""
    offered = Counter(choice.text for answer in answers for choice in answer.choices)
    usual = [text for text, count in offered.items() if count > max(1, len(answers) / 3)]
    if usual:
        texts = [answer.choices[answer.position].text for answer in answers]
        best = max(usual, key=texts.count)
        chances = [any(c.text == best for c in a.choices) / len(a.choices) for a in answers]
        right = [text == best for text in texts]
        yield by_accuracy(
            "most_common_choice", f'always "{best}"', cases, right, chances, len(usual)
        )


def _most_common_number(cases: Sequence[Case]) -> Shortcut:
    ranges, plausible = list(map(right_numbers, cases)), plausible_numbers(cases)
    # Wherever the most ranges overlap, one of them starts.
    starts = sorted({numbers.start for numbers in ranges})
    best = max(starts, key=lambda number: sum(number in numbers for numbers in ranges))
    right = [best in numbers for numbers in ranges]
    chances = [len(numbers) / plausible for numbers in ranges]
    return by_accuracy("most_common_number", f"always {best}", cases, right, chances, plausible)


def _ad_places(cases: Sequence[Case]) -> Iterator[Shortcut]:
    """The guess is as long as a typical recording's ads together."""
    if totals := [frames(spans) * FRAME_S for spans in map(spans_of, cases) if spans]:
        length = max(1, round(median(totals)))
        ends = [(case.duration_ms or 0) / 1000 for case in cases]
        first = [[(0.0, min(length, end))] for end in ends]
        last = [[(max(0, end - length), end)] for end in ends]
        yield by_frames("ads_come_first", f"an ad in the first {length} s", cases, first)
        yield by_frames("ads_come_last", f"an ad in the last {length} s", cases, last)
