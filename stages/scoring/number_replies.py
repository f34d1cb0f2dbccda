"""Reads a count or a duration out of what a model said."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

_NUMBER = r"\d{1,3}(?:,\d{3}){1,3}(?:\.\d+)?(?!\d)|\d{1,12}(?:[.,]\d+)?(?!\d)|\.\d+"
_UNITS = {
    3600: r"hours?|hrs?|h|stunden?|horas?|jam|時間|小时",
    60: r"minutes?|mins?|m|minuten|minutos?|minit|分钟|分",
    1: r"seconds?|secs?|s|sekunden?|segundos?|saat|秒",
    0.001: r"milliseconds?|ms",
}
_QUANTITY = re.compile(
    r"(?<![\d.])(?:(?P<clock>\d{1,4}(?::\d\d?){1,2}(?:[.,:]\d+)?)(?!\d)"
    rf"|(?P<number>(?:(?<!\S)-)?(?:{_NUMBER})))"
    rf"(?:[\s*-]{{0,3}}(?P<unit>{'|'.join(_UNITS.values())})(?![a-z]))?"
)
_AND = re.compile(r"[\s,*]*(?:and|und|y|dan)?[\s*]*")
_ANNOUNCED = re.compile(r"(?:answer|total|duration|lasts?|lasted)(?: is| of| for)?\W*$")
_A_MOMENT = re.compile(r"\b(?:at|from|until|between)(?: about| around)?\W*$")
_UP_TO = re.compile(r"\W*(?:to|and|until)?\W*")
_A_NAME = re.compile(r"(?:\b(?:speaker|voice|person) #?|\bmp|#)$")
_VOICES = re.compile(r"\W{0,3}(?:[a-z]+ ){0,2}(?:speakers?|voices?|people|persons?|individuals)\b")
_CONTEXT = 30


@dataclass(frozen=True)
class _Quantity:
    value: float
    unit_s: float | None
    start: int
    end: int


def read_count(reply: str) -> float | None:
    """The number announced as the answer, or said of speakers, or else the first."""
    text = _plain(reply)
    found = [q for q in _quantities(text) if not _A_NAME.search(_before(q, text))]
    found = [quantity for quantity in found if quantity.unit_s is None]
    of_voices = [quantity for quantity in found if _VOICES.match(text, quantity.end)]
    chosen = _announced(found, text) or of_voices or found
    return chosen[0].value if chosen else None


def read_seconds(reply: str, unit_s: int = 1) -> int | None:
    """Rounded, as the answers are. A number with no unit counts `unit_s`."""
    text = _plain(reply)
    found = [q for q in _summed(text) if not _A_NAME.search(_before(q, text))]
    lengths = list(_without_moments(found, text))
    in_seconds = [quantity for quantity in lengths if quantity.unit_s == 1]
    chosen = _announced(lengths, text) or in_seconds or [q for q in lengths if q.unit_s] or lengths
    if not chosen:
        return None
    return round(chosen[0].value * (1 if chosen[0].unit_s else unit_s))


def read_time(written: str) -> float | None:
    """A timestamp that stands alone, such as "62.5", "62.5s", "1:02.5" or "00:01:02,500"."""
    text = written.strip().lower()
    found = _summed(text)
    if len(found) != 1 or (found[0].start, found[0].end) != (0, len(text)):
        return None
    return found[0].value


def _quantities(text: str) -> Iterator[_Quantity]:
    """With a unit, the value is in seconds."""
    for match in _QUANTITY.finditer(text):
        unit = match["unit"]
        unit_s = unit and next(s for s, names in _UNITS.items() if re.fullmatch(names, unit))
        if match["clock"]:
            hours_first = unit_s == 3600 and match["clock"].count(":") == 1
            yield _Quantity(_clock(match["clock"]) * (60 if hours_first else 1), 1, *match.span())
        else:
            digits = re.sub(r",(?=\d{3}(?!\d))", "", match["number"]).replace(",", ".")
            yield _Quantity(float(digits) * (unit_s or 1), unit_s or None, *match.span())


def _clock(written: str) -> float:
    # Models write "01:02:500" for a minute, two seconds and a half.
    decimal = re.sub(r",|:(?=\d{3,}$)", ".", written)
    seconds = 0.0
    for part in decimal.split(":")[:3]:
        seconds = seconds * 60 + float(part)
    return seconds


def _summed(text: str) -> list[_Quantity]:
    """Makes one of "1 hour, 5 minutes and 3 seconds", but not of "2 minutes, 120 seconds"."""
    sums: list[_Quantity] = []
    for part in _quantities(text):
        last = sums[-1] if sums else None
        if (
            last
            and part.unit_s
            and max(part.unit_s, part.value) < (last.unit_s or 0)
            and _AND.fullmatch(text, last.end, part.start)
        ):
            sums[-1] = _Quantity(last.value + part.value, part.unit_s, last.start, part.end)
        else:
            sums.append(part)
    return sums


def _without_moments(found: list[_Quantity], text: str) -> Iterator[_Quantity]:
    """Leaves out both times of "from 1:05 to 1:40"."""
    moment_end = None
    for quantity in found:
        if moment_end is not None and _UP_TO.fullmatch(text, moment_end, quantity.start):
            moment_end = None
        elif _A_MOMENT.search(_before(quantity, text)):
            moment_end = quantity.end
        else:
            moment_end = None
            yield quantity


def _announced(found: list[_Quantity], text: str) -> list[_Quantity]:
    return [quantity for quantity in found if _ANNOUNCED.search(_before(quantity, text))][-1:]


def _before(quantity: _Quantity, text: str) -> str:
    return text[max(0, quantity.start - _CONTEXT) : quantity.start]


def _plain(reply: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", reply).lower().split())
    if not re.search("[a-z]{3}", text):
        return text
    run, numbers = _number_words()
    return run.sub(lambda words: numbers.get(words[0].replace("-", " "), "?"), text)


@cache
def _number_words() -> tuple[re.Pattern[str], dict[str, str]]:
    from num2words import num2words

    numbers = {num2words(number).replace("-", " "): str(number) for number in range(1000)}
    numbers |= {name.replace(" and", ""): digits for name, digits in numbers.items()}
    word = "|".join({word for name in numbers for word in name.split()} - {"and"} | {"thousand"})
    # "No one" and "one of them" count nothing.
    run = rf"(?<!no )\b(?:{word})\b(?:(?:[ -]|(?<=hundred) and )(?:{word})\b)*(?! of\b)"
    return re.compile(run), numbers
