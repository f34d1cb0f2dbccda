"""Nationalities and religious and political groups, for a tagger that has no label for them."""

import re
from collections.abc import Iterator, Sequence

from earmark.stages.annotators.local.entity_tags import Tagged

TAG = "NORP"
_CONFIDENCE = 0.85
_LANGUAGE_CONFIDENCE = 0.3
_BEFORE_LANGUAGE = re.compile(
    r"\b(speaks?|speaking|spoke|spoken|learn\w*|stud(y|ies|ied|ying)|teach\w*|taught|fluent) $",
    re.IGNORECASE,
)
_IN_LANGUAGE = re.compile(r"(?<=\bin )\w+(?=[.,?!]|$)|(?<=\binto )\w+(?=[.,?!]|$)|\w+ language")


def groups(text: str, words: Sequence[str]) -> Iterator[Tagged]:
    """The same word as the name of a language is only a near miss."""
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    for match in re.finditer(rf"\b(?:{longest_first})s?\b", text):
        start, stop = match.span()
        is_language = not match[0].endswith("s") and (
            _BEFORE_LANGUAGE.search(text, max(0, start - 12), start)
            or _IN_LANGUAGE.match(text, start)
        )
        yield Tagged(range(start, stop), TAG, _LANGUAGE_CONFIDENCE if is_language else _CONFIDENCE)
