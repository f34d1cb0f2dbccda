"""Which of a workspace's recordings some audio is a re-upload of."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from earmark.recording import Audio, Recording
from earmark.stages.sources.fingerprint import Fingerprint
from earmark.stages.sources.matching import FingerprintIndex
from earmark.storage.catalogue import Catalogue


class Duplicates:
    def __init__(self, catalogue: Catalogue, known: Iterable[Recording]) -> None:
        self._catalogue = catalogue
        self._audio = {recording.id: recording.audio for recording in known}

    def copies_of(self, fingerprint: Fingerprint) -> Iterator[Recording]:
        """Withdrawn ones too."""
        return filter(None, map(self._catalogue.get, self._index.copies_of(fingerprint)))

    def keep(self, audio: Audio, fingerprint: Fingerprint) -> None:
        self._catalogue.put_fingerprint(audio, fingerprint.to_bytes())
        if audio.id not in self._audio:
            self._index.add(audio.id, fingerprint)
            self._audio[audio.id] = audio

    @cached_property
    def _index(self) -> FingerprintIndex:
        """Built on first use: adding files that are already there needs none."""
        index = FingerprintIndex(self._stored)
        for recording_id in self._audio:
            index.add(recording_id, self._stored(recording_id))
        return index

    def _stored(self, recording_id: str) -> Fingerprint:
        audio = self._audio[recording_id]
        return Fingerprint.from_bytes(self._catalogue.fingerprint(audio) or b"", audio)
