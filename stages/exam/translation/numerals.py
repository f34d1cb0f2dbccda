"""Whether a translation has the numbers of its source."""

import re
from functools import cache

from num2words import num2words

from earmark.stages.exam.translation.language import Language

NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")
# A "7th" chord is a "Septakkord", and the "1920s" are "los años veinte".
_OFTEN_WORDED = re.compile(r"\b\d+(?:st|nd|rd|th)\b|(?<![\d.])(?:1\d|20)?\d0'?s\b")
# Other languages write these with digits, as in "3月" for March.
_IMPLY_DIGITS = re.compile(
    r"(?i)\b(?:hundred|thousand|million|billion|dozen|half|quarter|decade|centur|thrice|tri[aop]"
    r"|qu(?:artet|intet|adr)|octave|march|april|may|june|july|august|\w+ber\b|\w+ties\b)"
)
# "A dog" is "1匹の犬", and "both" is "2人とも".
_ARTICLES = {"1", "2"}
_LARGEST_SPELLED = 100
# num2words has neither, so they borrow from a neighbour, with these differences.
_NEIGHBOURS = {"ms": "id", "zh": "ja"}
_OWN_WORDS = {"ms": {"sifar": "0", "lapan": "8"}, "zh": {"两": "2"}}
_HAN_NUMERALS = "一二三四五六七八九十百千"


def number_fault(source: str, translation: str, language: Language) -> str | None:
    left, places = list(NUMBER.finditer(translation)), []
    for number in NUMBER.findall(_OFTEN_WORDED.sub("", source)):
        forms = (number, number.replace(".", language.decimal_mark))
        if found := next((each for each in left if each[0] in forms), None):
            left.remove(found)
            places.append(found.start())
        elif not _is_spelled_in(translation, number, language):
            return f"lacks the number {number}"
    # In a sentence, grammar may move them.
    if places != sorted(places) and len(NUMBER.sub("", source).split()) <= 2:
        return "has its numbers in another order"
    stated = _spellings("en").get(_bare(source))
    given = left[0][0] if left else _spellings(language.code).get(_bare(translation))
    if stated and given and given != stated:
        return f"says {given} in place of {stated}"
    if not left or _IMPLY_DIGITS.search(source) or _OFTEN_WORDED.search(source):
        return None
    known = {*_ARTICLES, *spelled_numbers(source), *re.findall(r"\d+", source)}
    added = [part for each in left for part in re.findall(r"\d+", each[0]) if part not in known]
    return f"has the added number {added[0]}" if added else None


def spelled_numbers(english: str) -> set[str]:
    """In digits, whatever a text counts or ranks in words."""
    known = _spellings("en") | _spellings("en", "ordinal")
    text = english.lower()
    compounds = (f"{tens}-{unit}" for tens, unit in re.findall(r"([a-z]+ty)[- ]([a-z]+)", text))
    return {known[word] for word in (*re.findall("[a-z]+", text), *compounds) if word in known}


def _is_spelled_in(translation: str, number: str, language: Language) -> bool:
    # Scripts without spaces have no word boundaries to look for.
    edge = f"[a-z{_HAN_NUMERALS}]"
    return any(
        value == number and re.search(rf"(?<!{edge}){word}(?!{edge})", translation.casefold())
        for word, value in _spellings(language.code).items()
    )


def _bare(text: str) -> str:
    return text.casefold().strip(" .。")


@cache
def _spellings(code: str, form: str = "cardinal") -> dict[str, str]:
    lang, numbers = _NEIGHBOURS.get(code, code), range(_LARGEST_SPELLED + 1)
    try:
        spelled = {num2words(n, lang=lang, to=form).casefold(): str(n) for n in numbers}
    except NotImplementedError:
        return {}
    return spelled | _OWN_WORDS.get(code, {})
