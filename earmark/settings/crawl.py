"""Settings of crawling, downloading and scheduled rebuilds."""

from earmark.settings.section import Section


class CrawlSettings(Section):
    """The YouTube search."""


class DownloadSettings(Section):
    """Downloads."""


class RebuildSettings(Section):
    """The scheduled rebuild."""
