"""Reads a licence from what a feed says."""

import re
from collections.abc import Sequence

from earmark.errors import SetAside, UsageError
from earmark.licence import allowed_licence, parse_licence

_SPDX_PAGE = re.compile(r"https?://spdx\.org/licenses/|\.html$")
_CC_BY = re.compile(r"\bcc[\W_]*by\b|creative ?commons.*(attribution|/by\b|\bby\W+(nc|nd|sa|\d\.))")
_CONDITIONS = {
    "NC": r"\bnc\b|non\W*commercial",
    "ND": r"\bnd\b|no\W*deriv",
    "SA": r"\bsa\b|share\W*alike",
}
_OTHERS = {
    r"\bcc ?0\b|publicdomain/zero": "CC0-1.0",
    r"all rights reserved": "All rights reserved",
}
_LONGEST_NOTICE = 1000


def licence_in_notice(notice: str) -> str | None:
    """The licence that a copyright line names, if any: "© 2026 A club" names none.

    A condition counts wherever it stands, so that no wording turns CC BY-NC into CC BY.
    """
    words = " ".join(notice.lower().split())
    if _CC_BY.search(words[:_LONGEST_NOTICE]):
        conditions = [name for name, pattern in _CONDITIONS.items() if re.search(pattern, words)]
        if "ND" in conditions and "SA" in conditions:
            conditions.remove("SA")
        version = re.findall(r"\b[1-4]\.[05]\b", words)[:1]
        return "-".join(["CC-BY", *conditions, *version])
    named = (name for pattern, name in _OTHERS.items() if re.search(pattern, words))
    return next(named, None) or _known(words)


def allowed_among(statements: Sequence[str], allowed: Sequence[str]) -> str:
    """The licence that all of them allow. Raises `SetAside` with the name of any other."""
    known = [name for text in statements if (name := _known(text) or licence_in_notice(text))]
    try:
        return [allowed_licence(name, allowed) for name in known or statements][0]  # noqa: RUF015
    except UsageError as error:
        cause = str(error).partition(" Name one such as")[0]
        raise SetAside(f"The feed states its licence. {cause}") from None


def _known(text: str) -> str | None:
    try:
        return parse_licence(_SPDX_PAGE.sub("", text))
    except UsageError:
        return None
