"""Settings of what may enter a workspace."""

from pydantic import field_validator

from earmark.errors import UsageError
from earmark.licence import parse_licence
from earmark.settings.section import Section


class SourcesSettings(Section):
    """What may be added."""

    allowed_licenses: tuple[str, ...] = (
        "CC0-1.0",
        "CC-BY",
        "CC-BY-SA",
        "public-domain",
        "MIT",
        "Apache-2.0",
    )
    """A name without a version allows every version."""
    keep_duplicates: bool = False
    """Add a recording even if it sounds like a re-upload of one that is already there."""

    @field_validator("allowed_licenses")
    @classmethod
    def _in_spdx_form(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return tuple(map(parse_licence, names))
        except UsageError as error:
            raise ValueError(str(error)) from None
