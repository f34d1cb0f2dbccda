"""One question as a model gets it."""

import re
from dataclasses import dataclass
from pathlib import Path

from earmark.recording import Audio

# Such as "2", "The answer is (2)." and "2. Its text".
_NUMBER = re.compile(r"(?i)(?:.*\b(?:answer|choice)(?: is)?:? *)?[(\[]?([1-8])[)\].]*(?: +(.+))?")
_LONGEST_LINE = 500


@dataclass(frozen=True)
class Sound:
    audio: Audio
    file: Path


@dataclass(frozen=True)
class Query:
    """Sent as images, then audio, then text."""

    id: str
    audio_name: str | None
    prompt: str
    """As scorers know it. For BLAB that is the release's, whatever `text` adds."""
    text: str
    language: str | None = None
    images: tuple[Path, ...] = ()
    sound: Sound | None = None
    numbered_choices: tuple[str, ...] = ()
    lacks: str | None = None
    """Why it cannot be asked in this setting."""

    def prediction_from(self, reply: str) -> str:
        """A choice's number becomes its text, since a choice may itself be a number."""
        for line in (reply.strip().rpartition("\n")[2], reply.strip().partition("\n")[0]):
            found = _NUMBER.fullmatch(line.replace("*", "").strip()[-_LONGEST_LINE:])
            if found and int(found[1]) <= len(self.numbered_choices):
                choice = self.numbered_choices[int(found[1]) - 1]
                if found[2] in (None, choice, f"{choice}."):
                    return choice
        return reply
