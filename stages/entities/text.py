"""A transcript as one string, in which names are found and traced back to their words."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate, pairwise

from earmark.transcript import Transcript, join_words

# "Don" is not in "don't", although it is in "Don's".
_NEGATION = re.compile(r"['’]t\b", re.IGNORECASE)


class Text:
    """Places are ranges of characters in `whole`."""

    def __init__(self, transcript: Transcript) -> None:
        words = [word.text for word in transcript.words]
        gap = len(join_words(["", ""], transcript.language))
        self.whole = join_words(words, transcript.language)
        self._starts = list(accumulate((len(word) + gap for word in words), initial=0))
        firsts = list(accumulate((len(s.words) for s in transcript.sentences), initial=0))
        self._sentence_starts = [self._starts[first] for first in firsts]
        self.sentences = [
            range(self._starts[first], self._starts[following] - gap)
            for first, following in pairwise(firsts)
        ]

    def __getitem__(self, place: range) -> str:
        return self.whole[place.start : place.stop]

    def word_at(self, character: int) -> int:
        return bisect_right(self._starts, character) - 1

    def sentence_at(self, character: int) -> int:
        return bisect_right(self._sentence_starts, character) - 1

    def find(self, name: str, within: range) -> list[range]:
        """Where the name stands, whatever its capitals, accents, punctuation and spacing."""
        wanted = "".join(map(_letters, name))
        kept = [(letter, at) for at in within for letter in _letters(self.whole[at])]
        letters = "".join(letter for letter, _ in kept)
        starts = (m.start() for m in re.finditer(f"(?={re.escape(wanted)})", letters) if wanted)
        places = [range(kept[at][1], kept[at + len(wanted) - 1][1] + 1) for at in starts]
        whole_words = [place for place in places if self.is_whole(place)]
        # Scripts without capitals, such as Korean and Thai, join particles or words to a name.
        is_joined = wanted.isalpha() and wanted.upper() == wanted
        return whole_words or (places if is_joined else [])

    def is_whole(self, place: range) -> bool:
        """Whether it begins and ends where words, or the parts of a compound, do."""
        return (
            self._is_edge(place.start)
            and self._is_edge(place.stop)
            and not _NEGATION.match(self.whole, place.stop)
        )

    def _is_edge(self, at: int) -> bool:
        if at == len(self.whole) or self._starts[self.word_at(at)] == at:
            return True
        return not self.whole[at - 1 : at + 1].isalnum()


def _letters(character: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))
