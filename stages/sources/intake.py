"""Takes a media file into the workspace."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from earmark.errors import EarmarkError, SetAside
from earmark.hashing import digest, digest_file
from earmark.recording import Audio, Credit, Recording, Refusal, Withdrawal
from earmark.span import clock
from earmark.stages.audio.decode import decode_to_flac
from earmark.stages.sources.source_key import source_key
from earmark.stages.speech.text import Text
from earmark.stages.speech.transcription import supplied_path
from earmark.storage.workspace import Workspace

# Decoders disagree a little on where a file ends, and subtitles linger.
_OVERRUN_MS = 5000


@dataclass(frozen=True)
class Candidate:
    file: Path
    source: str
    """The path or URL that the user knows it by."""
    credit: Credit
    transcript: Text | None = None
    titled: bool = True
    """False if the title is only the file's name."""


@dataclass(frozen=True)
class Taken:
    recording: Recording
    change: Literal["added", "updated", "unchanged"]


class Intake:
    """Reads the catalogue once, so that adding many files takes linear time."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._catalogue = workspace.catalogue
        known = self._catalogue.all()
        self._audio_by_file = {recording.file_digest: recording.audio for recording in known}
        self._id_by_source = {r.source: r.id for r in known if r.withdrawn is None}
        self._barred = {
            source_key(r.source) for r in known if r.withdrawn and r.withdrawn.cause == "removed"
        }

    def is_barred(self, source: str) -> bool:
        """Whether `earmark remove` keeps it out. Ask before downloading."""
        return source_key(source) in self._barred

    def take(self, candidate: Candidate) -> Taken | Refusal:
        """A file that cannot be used is noted with its reason, and raises nothing."""
        try:
            taken = self._take(candidate)
        except SetAside as reason:
            refusal = Refusal(source=candidate.source, reason=str(reason))
            self._catalogue.refuse(refusal)
            return refusal
        self._catalogue.clear_refusal(candidate.source)
        return taken

    def _take(self, candidate: Candidate) -> Taken:
        try:
            file_digest = digest_file(candidate.file)
        except OSError as error:
            raise SetAside(f"It cannot be read: {error.strerror}.") from None
        audio = self._stored_audio(candidate.file, file_digest)
        earlier = self._catalogue.get(audio.id)
        if earlier and earlier.withdrawn is None and earlier.source != candidate.source:
            # The same audio under another name: a moved file, or a copy.
            if Path(earlier.source).exists() and not candidate.transcript:
                raise SetAside(f"It has the same audio as {earlier.source}, which is kept.")
            self._id_by_source.pop(earlier.source, None)
        recording = Recording(
            audio=audio,
            credit=_with_earlier_details(candidate, earlier),
            source=candidate.source,
            file_digest=file_digest,
            supplied_transcript=self._stored_transcript(candidate, audio)
            or (earlier.supplied_transcript if earlier else None),
        )
        self._withdraw_replaced(recording)
        if recording == earlier:
            return Taken(recording, "unchanged")
        self._catalogue.put(recording)
        return Taken(recording, "updated" if earlier else "added")

    def _stored_audio(self, file: Path, file_digest: str) -> Audio:
        audio = self._audio_by_file.get(file_digest)
        if audio is None or not self._catalogue.has_audio(audio):
            with tempfile.TemporaryDirectory(prefix="earmark-") as folder:
                flac = Path(folder, "audio.flac")
                audio = decode_to_flac(file, flac)
                self._catalogue.put_audio(audio, flac)
            self._audio_by_file[file_digest] = audio
        return audio

    def _stored_transcript(self, candidate: Candidate, audio: Audio) -> str | None:
        if (text := candidate.transcript) is None:
            return None
        end_ms = max(segment.span.end_ms for segment in text.segments)
        last_start_ms = max(
            (token.span or segment.span).start_ms
            for segment in text.segments
            for token in segment.tokens
        )
        if end_ms > audio.duration_ms + _OVERRUN_MS or last_start_ms > audio.duration_ms:
            raise EarmarkError(
                f"The transcript runs to {clock(end_ms)}, but {candidate.source} ends at "
                f"{clock(audio.duration_ms)}. Check that they belong together."
            )
        name = digest(text)[:32]
        self._workspace.files.save(supplied_path(name), text)
        return name

    def _withdraw_replaced(self, recording: Recording) -> None:
        earlier_id = self._id_by_source.get(recording.source, recording.id)
        if earlier_id != recording.id and (earlier := self._catalogue.get(earlier_id)):
            reason = "A file with other audio was added from the same place, and replaces it."
            self._catalogue.put(
                earlier.replace(withdrawn=Withdrawal(cause="replaced", reason=reason))
            )
        self._id_by_source[recording.source] = recording.id


def _with_earlier_details(candidate: Candidate, earlier: Recording | None) -> Credit:
    """Adding a file again without its credit must not erase the credit."""
    credit = candidate.credit
    if earlier is None:
        return credit
    return credit.replace(
        title=credit.title if candidate.titled else earlier.credit.title,
        line=credit.line or earlier.credit.line,
        url=credit.url or earlier.credit.url,
    )
