"""Finds training questions whose audio is also held out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from earmark.exam import Question
from earmark.recording import Audio
from earmark.stages.sources.fingerprint import Fingerprint
from earmark.stages.sources.matching import FingerprintIndex
from earmark.storage.catalogue import Catalogue
from earmark.storage.exam import ImportedQuestion


def is_training(question: Question) -> bool:
    return "train" in question.split


def leaks(catalogue: Catalogue, questions: Iterable[ImportedQuestion]) -> dict[str, str]:
    """The reason for each, by id. The training question goes, so that a test set stays whole."""
    training: list[ImportedQuestion] = []
    others: list[ImportedQuestion] = []
    for imported in questions:
        (training if is_training(imported.question) else others).append(imported)
    if not (training and others):
        return {}
    held_out = _HeldOut(catalogue, others)
    return {
        imported.question.id: (
            f"The same audio is in {imported.question.split} and in {twin.question.split} "
            f"(question {twin.question.id}, which is kept)."
        )
        for imported in training
        if (twin := held_out.twin_of(imported))
    }


class _HeldOut:
    def __init__(self, catalogue: Catalogue, questions: Sequence[ImportedQuestion]) -> None:
        self._catalogue = catalogue
        self._audio = {audio.id: audio for q in questions if (audio := q.question.audio)}
        self._by_audio = {audio.id: q for q in questions if (audio := q.question.audio)}
        self._by_place: dict[str | None, list[ImportedQuestion]] = defaultdict(list)
        for imported in questions:
            self._by_place[_place(imported)].append(imported)
        self._index = FingerprintIndex(lambda name: self._fingerprint(self._audio[name]))
        for audio in self._audio.values():
            self._index.add(audio.id, self._fingerprint(audio))

    def twin_of(self, imported: ImportedQuestion) -> ImportedQuestion | None:
        """The same samples, a re-encoded copy, or an overlapping stretch of the same source."""
        if audio := imported.question.audio:
            if audio.id in self._by_audio:
                return self._by_audio[audio.id]
            if copy := next(self._index.copies_of(self._fingerprint(audio)), None):
                return self._by_audio[copy]
        place = _place(imported)
        return next((q for q in self._by_place[place] if place and _overlap(imported, q)), None)

    def _fingerprint(self, audio: Audio) -> Fingerprint:
        return Fingerprint.from_bytes(self._catalogue.fingerprint(audio) or b"", audio)


def _place(imported: ImportedQuestion) -> str | None:
    path = imported.reference.path
    return imported.reference.url or (str(Path(imported.file).parent / path) if path else None)


def _overlap(one: ImportedQuestion, other: ImportedQuestion) -> bool:
    mine, theirs = one.reference.spans, other.reference.spans
    if not (mine or theirs) and one.question.audio and other.question.audio:
        return False  # Both were heard and differ: the path was another folder's.
    return not (mine and theirs) or any(a.overlap_ms(b) for a in mine for b in theirs)
