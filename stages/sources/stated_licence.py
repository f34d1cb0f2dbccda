"""Reads a licence from what a feed says."""

import re
from collections.abc import Sequence

from earmark.errors import SetAside, UsageError
from earmark.licence import allowed_licence, parse_licence

_SPDX_PAGE = re.compile(r"https?://spdx\.org/licenses/|\.html$")
_CC_BY = re.compile(
    r"\bcc\W*by(?=\b|nc|nd|sa|\d)"
    r"|creative ?commons.*?(attribution|/by\b|\bby(?=\W+(nc|nd|sa|\d\.)))"
)
_CC0 = re.compile(r"\bcc ?0\b|publicdomain/zero")
# These count wherever they stand, so that no wording turns CC BY-NC into CC BY.
_CLOSING = {
    "NC": r"(\b|by)nc(nd|sa)?\b|[ck]omm?er[cszç](?!e\b)",
    "ND": r"(\b|by|nc)nd\b|deriv|modification|bearbeitung",
}
# "SA" alone also ends companies' names.
_SHARE_ALIKE = re.compile(
    r"(by|nc|\d)\W*sa\b|share\W*alike|mêmes conditions|gleichen bedingungen|igual\b|stesso modo"
)
_VERSION = re.compile(
    r"(?:\W|nc|nd|sa|non|no|commercial|share|alike|deriv[a-z]*|works|licen[cs]e|version|v)*+"
    r"([1-4]\.[05])\b"
)
_RESERVED = re.compile(r"all rights reserved")
_DENIAL = re.compile(r"\b(not|no longer|formerly)\b[^.;]*$")
_OTHER_WORKS = re.compile(r"\b(musi[ckq]\w*|songs?|theme|intro|outro|jingle|artwork|cover|logo)\b")
_LONGEST_NOTICE = 1000


def licence_in_notice(notice: str) -> str | None:
    """The licence that a copyright line gives the episodes, if any: "© 2026 A club" gives none.

    A line that denies a licence comes back as it is, to be refused in its own words.
    """
    words = " ".join(notice.lower().replace("_", " ").split())
    opening = words[:_LONGEST_NOTICE]
    by = _CC_BY.search(opening)
    grant = by or _CC0.search(opening)
    closing = [name for name, pattern in _CLOSING.items() if re.search(pattern, words)]
    if by and closing:
        return _cc_by(closing, words, by)
    if _RESERVED.search(words):
        return "All rights reserved"
    if grant is None:
        return _known(words)
    if _DENIAL.search(words[: grant.start()]):
        return notice
    # Podcasts credit their theme tune's licence here, which says nothing of their own.
    if _OTHER_WORKS.search(words):
        return None
    return _cc_by([], words, by) if by else "CC0-1.0"


def _cc_by(closing: list[str], words: str, named: re.Match[str]) -> str:
    sharing = "ND" not in closing and _SHARE_ALIKE.search(words, named.start())
    version = _VERSION.match(words, named.end())
    parts = ["CC-BY", *closing, sharing and "SA", version and version[1]]
    return "-".join(part for part in parts if part)


def allowed_among(statements: Sequence[str], allowed: Sequence[str]) -> str:
    """The strictest of them. Raises `SetAside` with the name of any that is not allowed."""
    known = [name for text in statements if (name := _known(text) or licence_in_notice(text))]
    try:
        names = [allowed_licence(name, allowed) for name in known or statements]
    except UsageError as error:
        cause = str(error).partition(" Name one such as")[0]
        raise SetAside(f"The feed states its licence. {cause}") from None
    return max(names, key=lambda name: len(re.findall("BY|NC|ND|SA", name)))


def _known(text: str) -> str | None:
    try:
        return parse_licence(_SPDX_PAGE.sub("", text))
    except UsageError:
        return None
