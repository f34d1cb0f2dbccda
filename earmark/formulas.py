"""Keeps a spreadsheet from running the text of a CSV cell as a formula."""

_GUARD = "'"
_FORMULA_STARTS = ("=", "+", "-", "@")


def guarded(text: str) -> str:
    return _GUARD + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def unguarded(text: str) -> str:
    bare = text.removeprefix(_GUARD)
    return bare if bare.lstrip().startswith(_FORMULA_STARTS) else text
