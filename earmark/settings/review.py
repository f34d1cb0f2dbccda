"""Settings of review."""

from earmark.settings.section import Section


class ReviewSettings(Section):
    """Review."""
