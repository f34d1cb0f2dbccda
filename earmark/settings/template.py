"""The commented earmark.toml that `earmark init` writes, made from the settings' own docstrings."""

import textwrap
from collections.abc import Mapping

import tomlkit
from pydantic import JsonValue

from earmark.errors import UsageError
from earmark.settings import Settings

Preset = Mapping[str, Mapping[str, JsonValue]]

PRESETS: Mapping[str, Preset] = {
    # The thresholds of the BLAB paper, section 2.
    "blab": {
        "blab": {"min_minutes": 15, "max_minutes": 120},
        "ads": {"chunk_sentences": 20, "release_without_ads": False},
    },
}

_HEADER = """\
# Earmark's settings. A line that is commented out shows the default.
# EARMARK_<SECTION>__<KEY> overrides any of them, for instance EARMARK_ASR__MODEL."""


def render_settings(preset: str | None = None) -> str:
    if preset is not None and preset not in PRESETS:
        raise UsageError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    chosen = PRESETS[preset] if preset else {}
    lines = [_HEADER]
    for name, section in Settings.model_fields.items():
        lines += ["", *_comment(section.default.__doc__), f"[{name}]"]
        defaults = section.default.model_dump(mode="json")
        for key, field in type(section.default).model_fields.items():
            lines += _comment(field.description)
            if key in chosen.get(name, {}):
                lines.append(_assignment(key, chosen[name][key]))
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
