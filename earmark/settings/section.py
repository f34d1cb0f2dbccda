"""The base of each table of earmark.toml."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import JsonValue

from earmark.value import Value


class Section(Value):
    """A field's docstring becomes its comment in the file that `earmark init` writes."""

    blab_preset: ClassVar[Mapping[str, JsonValue]] = {}
    """What `init --preset blab` sets here: the choices of the BLAB paper."""
