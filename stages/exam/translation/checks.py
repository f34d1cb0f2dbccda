"""What a machine can tell is wrong with a translation."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from earmark.exam import Question, Translation
from earmark.stages.exam.translation.glossary import Glossary
from earmark.stages.exam.translation.language import Language, language_of
from earmark.stages.exam.translation.numerals import number_fault, spelled_numbers
from earmark.stages.exam.translation.script import script_fault
from earmark.stages.exam.translation.verbatim import choices_are_heard, notation_in, quotes_in

LOST = "\N{REPLACEMENT CHARACTER}"

_LABEL = re.compile(
    r"(?:(?i:option|opción|pilihan|antwort) |选项|選択肢)?[(\[【]?"
    r"(\d|[A-Ha-h]|[一二三四五六七八])(?:[.:](?!\d|\w\.)|[)\]】、]| [-–] )|([-•*·](?!\d)|[①-⑧])"
)


def find_faults(question: Question, translation: Translation, glossary: Glossary) -> list[str]:
    """Each is worded for both the translator's second try and the reviewer."""
    language = language_of(translation.language)
    count, given = len(question.choices), len(translation.choices)
    if given != count:
        return [f"there are {given} choices in place of {count}"]
    found = text_faults(question.text, translation.question, language, glossary)
    faults = [f"the question {fault}" for fault in found]
    heard, form = choices_are_heard(question), form_that_tells_apart(question.choices)
    for number, (source, text) in enumerate(
        zip(question.choices, translation.choices, strict=True), 1
    ):
        if not heard:
            found = text_faults(source, text, language, glossary)
            faults += [f"choice {number} {fault}" for fault in found]
        elif form(source) != form(text):
            faults.append(f'choice {number} is heard in the audio, and must stay "{source}"')
    pairs = collapsed(question.choices, translation.choices)
    return faults + [
        f"choices {first} and {second} have become the same" for first, second in pairs
    ]


def collapsed(sources: Sequence[str], texts: Sequence[str]) -> list[tuple[int, int]]:
    """The numbers of choices that read the same. Capitals count where they did in the source."""
    seen: dict[str, list[int]] = {}
    pairs = []
    for at, text in enumerate(texts):
        alike = seen.setdefault(comparable(text), [])
        pairs += [
            (first + 1, at + 1)
            for first in alike
            if comparable(sources[first]) != comparable(sources[at]) or texts[first] == text
        ][:1]
        alike.append(at)
    return pairs


def text_faults(source: str, text: str, language: Language, glossary: Glossary) -> list[str]:
    if not text.strip() or (re.search(r"\w", source) and not re.search(r"\w", text)):
        return ["is empty"]
    # Full-width digits and letters are the same digits and letters.
    plain_source, plain = (unicodedata.normalize("NFKC", each) for each in (source, text))
    changed = list(_changed(plain_source, plain))
    faults: list[str | None] = [
        _added_label(plain_source, text if text[0] in "①②③④⑤⑥⑦⑧" else plain),
        _odd_length(source, text, language),
        script_fault(plain_source, plain, language),
        *changed,
        # A changed chord would be reported twice, since it holds digits.
        None if changed else number_fault(plain_source, plain, language),
    ]
    if LOST in text and LOST not in source:
        faults.append("has a character that the model could not write")
    unquoted = source
    for quote in quotes_in(source):
        unquoted = re.sub(rf"(?<!\w){re.escape(quote)}(?!\w)", " ", unquoted)
    for term in glossary.terms_in(unquoted):
        if not term.is_used_in(text):
            faults.append(f'must say "{term.translated}" for "{term.english}"')
    return [fault for fault in faults if fault]


def comparable(text: str) -> str:
    """Without what a reader would not notice as a difference."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".。!")


def form_that_tells_apart(choices: Sequence[str]) -> Callable[[str], str]:
    """Capitals or spacing may be all that parts two choices, as in "I DID go" and "I did GO"."""
    return comparable if len(set(map(comparable, choices))) == len(choices) else str.strip


def _added_label(source: str, text: str) -> str | None:
    label = _LABEL.match(text)
    if not label or _LABEL.match(source):
        return None
    # German writes "first speaker" as "1. Sprecher".
    is_ordinal = label[0].endswith(".") and re.match(r"(?i)(the )?\w+(st|nd|rd|th) ", source)
    if is_ordinal and label[1] in {*spelled_numbers(source), *re.findall(r"\d", source)}:
        return None
    return f'begins with added numbering, "{label[0].strip()}"'


def _odd_length(source: str, text: str, language: Language) -> str | None:
    """Models drop half of a sentence, or repeat a word without end."""
    if len(text) > 3 * len(source) + 30:
        return "is much longer than the English"
    # A Chinese character says as much as several letters, and a number shrinks to its digits.
    least = len(source) / (10 if "Hani" in language.scripts else 3)
    if len(source) > 30 and len(text) < least and not text[0].isdigit():
        return "is much shorter than the English"
    return None


def _changed(source: str, text: str) -> Iterator[str]:
    notation = notation_in(source)
    for symbol in dict.fromkeys(notation):
        # German writes minor keys in lower case. "Ab" is not "Ab7", nor "C" "C#".
        forms = f"{re.escape(symbol)}|{re.escape(symbol.lower())}(?=-Moll)"
        if not re.search(rf"(?<![A-Za-z])(?:{forms})(?![A-Za-zÀ-ÿ\d#♯♭]|[:/][A-Za-z\d(])", text):
            yield f'must keep the notation "{symbol}"'
    for quote in quotes_in(source):
        kept = rf"(?i)(?<![a-z]){re.escape(quote)}(?![a-z])".replace("’", "'")
        if quote not in notation and not re.search(kept, text.replace("’", "'")):
            yield f'must keep "{quote}" in English'
