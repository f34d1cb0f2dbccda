"""The commented earmark.toml that `earmark init` writes, made from the settings' own docstrings."""

import textwrap

import tomlkit
from pydantic import JsonValue

from earmark.errors import UsageError
from earmark.settings import Settings

_HEADER = """\
# Earmark's settings. A line that is commented out shows the default.
# EARMARK_<SECTION>__<KEY> overrides any of them, for instance EARMARK_ASR__MODEL."""


def render_settings(preset: str | None = None) -> str:
    if preset not in {None, "blab"}:
        raise UsageError(f"There is no preset {preset!r}. Choose from: blab.")
    lines = [_HEADER]
    for name, section in Settings.model_fields.items():
        lines += ["", *_comment(section.default.__doc__), f"[{name}]"]
        defaults = section.default.model_dump(mode="json")
        chosen = section.default.blab_preset if preset else {}
        for key, field in type(section.default).model_fields.items():
            lines += _comment(field.description)
            if key in chosen:
                lines.append(_assignment(key, chosen[key]))
            else:
                lines.append(f"# {_assignment(key, defaults[key])}")
    return "\n".join(lines) + "\n"


def _comment(text: str | None) -> list[str]:
    return [f"## {line}" for line in textwrap.wrap(" ".join((text or "").split()), 96)]


def _assignment(key: str, value: JsonValue) -> str:
    # Inside an array, tomlkit keeps nested tables on one line.
    holder = tomlkit.array()
    holder.append(value)
    return f"{key} = {holder.as_string()[1:-1]}"
