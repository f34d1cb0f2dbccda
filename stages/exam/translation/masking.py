"""Hides from a translation model what it must not change, behind placeholders that it copies."""

import re
from dataclasses import dataclass

from earmark.stages.exam.translation.glossary import Glossary
from earmark.stages.exam.translation.numerals import NUMBER
from earmark.stages.exam.translation.verbatim import verbatim_in

_PLACEHOLDER = re.compile(r"X(\d+)")


@dataclass(frozen=True)
class Masked:
    text: str
    hidden: tuple[str, ...] = ()
    """What X1, X2 and so on become."""

    @property
    def has_words(self) -> bool:
        return re.search(r"[^\W\d_]{2}", self.text) is not None

    def restore(self, translated: str) -> str:
        """Empty if a placeholder was lost, repeated or made up."""
        if not self.hidden:
            return translated
        if sorted(map(int, _PLACEHOLDER.findall(translated))) != [*range(1, len(self.hidden) + 1)]:
            return ""
        return _PLACEHOLDER.sub(lambda found: self.hidden[int(found[1]) - 1], translated)


def mask(text: str, glossary: Glossary) -> Masked:
    if _PLACEHOLDER.search(text):
        return Masked(text)
    kept = sorted(verbatim_in(text), key=len, reverse=True)
    terms = glossary.terms_in(text)
    patterns = [
        *(rf"(?<!\w){re.escape(each)}(?![\w#])" for each in kept),
        rf"(?<!\w){NUMBER.pattern}(?!\w)",
        *(f"(?i:{term.pattern.removeprefix('(?i)')})" for term in terms),
    ]
    hidden: list[str] = []

    def hide(found: re.Match[str]) -> str:
        used = [term.translated for term in terms if re.fullmatch(term.pattern, found[0])]
        hidden.append(used[0] if used and found[0] not in kept else found[0])
        return f"X{len(hidden)}"

    return Masked(re.sub("|".join(patterns), hide, text), tuple(hidden))
