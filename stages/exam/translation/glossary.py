"""The user's table of terms, and how each is translated."""

import re
from dataclasses import dataclass
from pathlib import Path

from earmark.errors import EarmarkError, Unavailable
from earmark.plain_text import plain_line
from earmark.stages.context import Context
from earmark.stages.exam.translation.language import Language
from earmark.storage.tables import read_table


@dataclass(frozen=True)
class Term:
    english: str
    translated: str

    @property
    def pattern(self) -> str:
        return rf"(?i)(?<!\w){re.escape(self.english)}(?:e?s)?(?!\w)"

    def is_used_in(self, translation: str) -> bool:
        """A long word may have another ending, since most languages inflect."""
        stems = (w[:-2] if len(w) > 5 else w for w in self.translated.casefold().split())
        return all(stem in translation.casefold() for stem in stems)


@dataclass(frozen=True)
class Glossary:
    terms: tuple[Term, ...] = ()
    """Longest first."""

    def terms_in(self, text: str) -> list[Term]:
        """In "bass drum", the term "bass" is not found if "bass drum" is one."""
        found, rest = [], text.lower()
        for term in self.terms:
            if term.english in rest:
                rest, count = re.subn(term.pattern, "\0", rest)
                found += [term] if count else []
        return found


def load_glossary(context: Context, language: Language) -> Glossary:
    name = context.settings.translation.glossary
    if not name:
        return Glossary()
    beside_settings = Path(context.workspace.location, name)
    try:
        return read_glossary(
            beside_settings if beside_settings.exists() else Path(name).expanduser(), language
        )
    except EarmarkError as error:
        raise Unavailable(f"translation.glossary: {error}") from None


def read_glossary(path: Path, language: Language) -> Glossary:
    """An empty cell leaves a term free in that language."""
    code = language.code
    names = (language.name, language.name.removeprefix("Simplified "), language.own_name)
    aliases = {"en": ("english", "term", "source"), code: names}
    terms: dict[str, str] = {}
    for row in read_table(path, ["en", code], aliases):
        english, translated = plain_line(row["en"]).lower(), plain_line(row[code])
        if english and translated and terms.setdefault(english, translated) != translated:
            raise EarmarkError(
                f"{path}: {row.place} translates {english!r} as {translated!r}, and an earlier "
                f"row as {terms[english]!r}. Keep one."
            )
    longest_first = sorted(terms, key=lambda english: (-len(english), english))
    return Glossary(tuple(Term(english, terms[english]) for english in longest_first))
