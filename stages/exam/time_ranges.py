"""Time ranges as question files give them."""

import re

from earmark.errors import SetAside
from earmark.span import Span

_TIME = r"(?:\d{1,6}:){0,2}\d{1,6}(?:\.\d+)?"
_RANGE = re.compile(rf"({_TIME})\s*(?:,|-|–|to)\s*({_TIME})")


def parse_ranges(text: str) -> tuple[Span, ...]:
    """Such as "00:01:32,00:02:02", "92-122" or MMAR's "1:51,2:01;3:14,3:24"."""
    spans = []
    for part in filter(None, map(str.strip, re.split(r"[;\n]", text))):
        match = _RANGE.fullmatch(part)
        if match is None or _seconds(match[2]) - _seconds(match[1]) < 0.001:
            raise SetAside(
                f"Its time range {part[:80]!r} is not a start and a later end, such as 1:32,2:02."
            )
        spans.append(Span.from_seconds(_seconds(match[1]), _seconds(match[2])))
    return tuple(spans)


def _seconds(time: str) -> float:
    return float(sum(float(part) * 60**i for i, part in enumerate(reversed(time.split(":")))))
