"""A target language's name and script."""

from dataclasses import dataclass
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global, parse_locale
from babel.numbers import get_decimal_symbol

from earmark.errors import Unavailable

# Writing systems that are not one Unicode script.
_SCRIPTS = {"Jpan": ("Hira", "Kana", "Hani"), "Hans": ("Hani",), "Kore": ("Hang", "Hani")}


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    """In English."""
    own_name: str
    scripts: tuple[str, ...]
    """ISO 15924 codes."""
    decimal_mark: str


@cache
def language_of(code: str) -> Language:
    try:
        locale = Locale(code)
        script = parse_locale(get_global("likely_subtags")[code])[2] or "Latn"
    except (UnknownLocaleError, KeyError, ValueError):
        raise Unavailable(
            f"{code!r} is no language's code. Use ISO 639-1 in translation.languages: "
            'Japanese is "ja", and Chinese "zh".'
        ) from None
    return Language(
        code=code,
        name=f"{'Simplified ' if script == 'Hans' else ''}{locale.english_name}",
        own_name=locale.get_language_name() or code,
        scripts=_SCRIPTS.get(script, (script,)),
        decimal_mark=get_decimal_symbol(locale),
    )
