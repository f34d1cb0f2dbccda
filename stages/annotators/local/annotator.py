"""The `local` provider."""

from earmark.stages.annotators.interface import AdFindings, Usage
from earmark.stages.annotators.local import ads
from earmark.stages.context import Context
from earmark.storage.results import Stored
from earmark.transcript import Transcript


class LocalAnnotator:
    def __init__(self, context: Context) -> None:
        self._context = context

    def find_ads(self, transcript: Stored[Transcript]) -> Stored[AdFindings]:
        return ads.find_ads(self._context, transcript)

    def usage(self) -> Usage:
        return Usage()

    def check(self) -> str:
        return ads.check(self._context)
