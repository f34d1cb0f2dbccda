"""Whether a translation is written in its language's script, and is not still English."""

import regex

from earmark.stages.exam.translation.language import Language
from earmark.stages.exam.translation.verbatim import verbatim_in

# Musicians write these in Italian everywhere.
TEMPO_MARKS = (
    "accelerando|adagio|allegretto|allegro|andante|crescendo|diminuendo|forte|fortissimo|glissando"
    "|largo|legato|lento|moderato|pianissimo|pizzicato|presto|ritardando|rubato|staccato|tremolo"
    "|vibrato|vivace"
)
_UNIVERSAL = regex.compile(rf"\b(?:(?i:{TEMPO_MARKS}|bpm|k?hz|db|ms)|[A-Z]{{2,}}s?)\b")
_NAME = regex.compile(r"\p{Lu}\S*(?: (?:\p{Lu}\S*|of|the|a|and|de|da|van|von))* \p{Lu}\S*")
_WORD = regex.compile(r"\p{Latin}{2,}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
# Shorter texts, such as "Jazz" or "Hip hop beat", can be the same in two languages.
_WORDS_THAT_MUST_CHANGE = 4


def script_fault(source: str, translation: str, language: Language) -> str | None:
    own = "".join(rf"\p{{scx={script}}}" for script in language.scripts)
    strange = regex.findall(rf"(?V1)[\p{{L}}--[{own}\p{{Latin}}\p{{Common}}]]", translation)
    if any(letter not in source for letter in strange):
        return f"has letters that {language.name} does not use"
    english, left = _words(source), _words(translation)
    if not english:
        return None
    is_sentence = len(english) >= _WORDS_THAT_MUST_CHANGE and not _NAME.fullmatch(source)
    if is_sentence and sum(word in left for word in english) >= 0.9 * len(english):
        return "is still in English"
    if "Latn" in language.scripts or (not left and regex.search(r"\d", translation)):
        return None
    letters = len(regex.findall(rf"(?V1)[\p{{L}}&&[{own}]]", translation))
    if letters < max(1, len(left)):
        return f"is not in the script of {language.name}"
    # Only kana tell Japanese from Chinese, and a long noun phrase can do without.
    if language.code == "ja" and source.endswith("?") and not _KANA.search(translation):
        return "has no kana, so it is not Japanese"
    return None


def _words(text: str) -> list[str]:
    """Those in Latin letters that a translator would change."""
    for kept in verbatim_in(text):
        text = regex.sub(rf"(?<!\p{{Latin}}){regex.escape(kept)}(?!\p{{Latin}})", " ", text)
    return [word.casefold() for word in _WORD.findall(_UNIVERSAL.sub(" ", text))]
