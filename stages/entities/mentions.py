"""From a provider's candidates to mentions: repeats, overlaps, doubts and word numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from earmark.stages.annotators.interface import Mention
from earmark.stages.entities.text import Text

LEAST_CONFIDENCE = 0.5
_REPEAT_CONFIDENCE = 0.6
_DOUBTFUL_REPEAT_CONFIDENCE = 0.4
_LETTERS = re.compile(r"\w+")


@dataclass(frozen=True)
class Candidate:
    place: range
    category: str
    confidence: float
    subcategory: str | None = None

    @property
    def is_sure(self) -> bool:
        return self.confidence >= LEAST_CONFIDENCE


def settle(
    text: Text, candidates: Sequence[Candidate]
) -> tuple[tuple[Mention, ...], tuple[Mention, ...]]:
    """The mentions and the near misses, each in order."""
    taken = bytearray(len(text.whole))
    kept = _without_overlaps(candidates, taken)
    kept += _without_overlaps(_repeats(text, kept), taken)
    kept.sort(key=lambda candidate: candidate.place.start)
    return (
        tuple(_mention(text, candidate) for candidate in kept if candidate.is_sure),
        tuple(_mention(text, candidate) for candidate in kept if not candidate.is_sure),
    )


def _without_overlaps(candidates: Iterable[Candidate], taken: bytearray) -> list[Candidate]:
    """Sure beats doubtful, then long beats short: "Bank of England" holds no country."""
    kept = []
    for candidate in sorted(
        candidates, key=lambda c: (not c.is_sure, -len(c.place), -c.confidence)
    ):
        start, stop = candidate.place.start, candidate.place.stop
        if not any(taken[start:stop]):
            taken[start:stop] = b"\1" * (stop - start)
            kept.append(candidate)
    return kept


def _repeats(text: Text, found: Sequence[Candidate]) -> Iterator[Candidate]:
    """Every place at which a name that was found recurs, capitals and all.

    Models tire of a name that keeps coming up. A repeat is only a near miss if its capital says
    nothing, if the name has two meanings here, or if the model read that sentence otherwise.
    """
    by_name: dict[str, list[Candidate]] = {}
    for candidate in found:
        name = text[candidate.place]
        if candidate.is_sure and name[0].isupper() and len(name) > 1:
            by_name.setdefault(name, []).append(candidate)
    starts: dict[str, list[int]] = {}
    for word in _LETTERS.finditer(text.whole):
        starts.setdefault(word[0], []).append(word.start())
    for name, known in by_name.items():
        judged = {text.sentence_at(candidate.place.start) for candidate in known}
        has_one_meaning = len({candidate.category for candidate in known}) == 1
        best = max(known, key=lambda candidate: candidate.confidence)
        for start in starts.get(_LETTERS.findall(name)[0], ()):
            place = range(start, start + len(name))
            if text[place] != name or not text.is_whole(place):
                continue
            is_new = text.sentence_at(start) not in judged
            is_sure = has_one_meaning and is_new and _stands_out(text, place)
            most = _REPEAT_CONFIDENCE if is_sure else _DOUBTFUL_REPEAT_CONFIDENCE
            yield replace(best, place=place, confidence=min(best.confidence, most))


def _stands_out(text: Text, place: range) -> bool:
    """Whether its capital marks a name, and not a sentence's start or part of a longer name."""
    sentence = text.sentences[text.sentence_at(place.start)]
    before = text[range(max(sentence.start, place.start - 40), place.start)].split()
    after = text.whole[place.stop : place.stop + 2]
    if after[:1] == " " and after[1:].isupper():
        return False
    if not before or before[-1][-1] in '.?!:"“':
        return not text[place].isalpha() or not text[place].istitle()
    return not (len(before) > 1 and before[-1][0].isupper() and before[-1][-1].isalpha())


def _mention(text: Text, candidate: Candidate) -> Mention:
    start, stop = candidate.place.start, candidate.place.stop
    name = text[candidate.place]
    if re.search(r"\.[^\W\d]$", name) and text.whole.startswith(".", stop):
        name += "."
    return Mention(
        first=text.word_at(start),
        last=text.word_at(stop - 1),
        text=name,
        category=candidate.category,
        subcategory=candidate.subcategory,
        confidence=round(candidate.confidence, 3),
    )
