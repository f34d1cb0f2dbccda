"""Whether a translation has the numbers of its source."""

import re
from collections import Counter
from functools import cache

from num2words import num2words

from earmark.stages.exam.translation.language import Language

NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")
# A "7th" chord is a "Septakkord", and the "1920s" are "los años veinte".
_OFTEN_WORDED = re.compile(r"\b\d+(?:st|nd|rd|th)\b|(?<![\d.])(?:1\d|20)?\d0'?s\b")
_TIMES = {"once": 1, "twice": 2, "thrice": 3, "both": 2}
_LARGEST_SPELLED = 100


def number_fault(source: str, translation: str, language: Language) -> str | None:
    written = Counter(NUMBER.findall(translation))
    for number in NUMBER.findall(_OFTEN_WORDED.sub("", source)):
        localised = number.translate({ord("."): language.decimal_mark})
        if match := next((form for form in (number, localised) if written[form]), None):
            written[match] -= 1
        elif not _is_spelled_in(translation, number, language):
            return f"lacks the number {number}"
    stated = _spellings("en").get(_bare(source))
    digits = NUMBER.findall(translation)
    given = digits[0] if digits else _spellings(language.code).get(_bare(translation))
    if stated and given and given != stated:
        return f"says {given} in place of {stated}"
    return None


def spelled_numbers(english: str) -> set[str]:
    """In digits, whatever a text counts or ranks in words."""
    known = _spellings("en") | _spellings("en", "ordinal")
    words = re.findall(r"[a-z]+", english.lower())
    return {known[w] for w in words if w in known} | {str(_TIMES[w]) for w in words if w in _TIMES}


def _is_spelled_in(translation: str, number: str, language: Language) -> bool:
    return any(
        # Scripts without spaces have no word boundaries to look for.
        value == number and re.search(rf"(?<![a-z]){word}(?![a-z])", translation.casefold())
        for word, value in _spellings(language.code).items()
    )


def _bare(text: str) -> str:
    return text.casefold().strip(" .。")


@cache
def _spellings(code: str, form: str = "cardinal") -> dict[str, str]:
    # Malay counts as Indonesian does but for 0 and 8, and Chinese as Japanese but for a few.
    lang = {"ms": "id", "zh": "ja"}.get(code, code)
    try:
        numbers = range(_LARGEST_SPELLED + 1)
        return {num2words(n, lang=lang, to=form).casefold(): str(n) for n in numbers}
    except NotImplementedError:
        return {}
