"""Duplicates, leaks between splits, and one channel dominating."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from earmark.item import ChoiceAnswer
from earmark.plain_text import plain_line
from earmark.stages.audit.cases import Case, right_numbers, spans_of
from earmark.stages.audit.evidence import MISS_RATE
from earmark.stages.audit.result import Channel, Duplicate, Leak
from earmark.stages.scoring.resampling import exact_interval, percent

_DOMINANT_PERCENT = 100 / 3


def duplicates(cases: Sequence[Case]) -> Iterator[Duplicate]:
    """The same words about other audio are no duplicate: that is what makes listening matter."""
    heard = (case for case in cases if case.audio)
    for same in _alike(heard, lambda case: (case.task, case.audio, _wording(case))):
        ids = tuple(case.id for case in same)
        yield Duplicate(task=same[0].task, ids=ids, answers_differ=len(set(map(_answer, same))) > 1)


def leaks(cases: Sequence[Case]) -> Iterator[Leak]:
    for same in _alike(cases, lambda case: case.recording):
        if len(splits := sorted({case.split for case in same})) > 1:
            yield Leak(shared="recording", splits=tuple(splits), ids=tuple(c.id for c in same))
    with_choices = (case for case in cases if isinstance(case.answer, ChoiceAnswer))
    for same in _alike(with_choices, lambda case: (_wording(case), _answer(case))):
        splits = sorted({case.split for case in same})
        if len(splits) > 1 and len({case.recording for case in same}) > 1:
            yield Leak(shared="question", splits=tuple(splits), ids=tuple(c.id for c in same))


def largest_channel(cases: Sequence[Case]) -> Channel | None:
    """Of one task. None if no recording says where it is from."""
    channels = {case.recording: case.channel for case in cases}
    for name, count in Counter(filter(None, channels.values())).most_common(1):
        interval = exact_interval(count / len(channels), len(channels), 1 - MISS_RATE)
        return Channel(
            task=cases[0].task,
            name=name,
            recordings=count,
            share=percent(count, len(channels)),
            interval=interval,
            flagged=interval[0] > _DOMINANT_PERCENT,
        )
    return None


def _alike(cases: Iterable[Case], by: Callable[[Case], Hashable]) -> list[list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[by(case)].append(case)
    return [group for group in groups.values() if len(group) > 1]


def _wording(case: Case) -> Hashable:
    choices = case.answer.choices if isinstance(case.answer, ChoiceAnswer) else ()
    return _folded(case.question), frozenset(_folded(choice.text) for choice in choices)


def _answer(case: Case) -> Hashable:
    if isinstance(case.answer, ChoiceAnswer):
        return _folded(case.answer.choices[case.answer.position].text)
    return right_numbers(case), tuple(spans_of(case))


def _folded(text: str) -> str:
    return plain_line(text).casefold().rstrip(".?!。？ ")
