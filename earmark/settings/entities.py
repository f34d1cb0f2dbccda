"""Settings of named entity localization."""

from earmark.settings.section import Section


class EntitySettings(Section):
    """Named entity localization."""
