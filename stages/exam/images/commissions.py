"""What an image model is asked for. It sees the wording alone, never the answer."""

import re
from dataclasses import dataclass
from typing import Protocol

from PIL import Image

from earmark.annotator_prompts.loader import PromptFile
from earmark.errors import RecordingFailed
from earmark.provenance import Recipe
from earmark.stages.annotators.llm.quoting import require_shown

PROMPT = "image.j2"
STAGE = "image"
VERSION = 1

_BOILERPLATE = re.compile(
    r"(?i)^(?:based on|given|for|from|in|according to) th(?:e|is) (?:given |provided )?"
    r"(?:audio|clip|recording)(?: sample| clip)?,\s*|\s*choose the correct option.*"
)
_MOST_SUBJECT_WORDS = 25


@dataclass(frozen=True)
class Commission:
    prompt: str
    choice: str
    attempt: int
    """How often a reviewer has asked for another."""


@dataclass(frozen=True)
class Painting:
    image: Image.Image
    prompt: str
    """As the model read it, which may be without the subject."""
    flagged: bool = False


class Painter(Protocol):
    recipe: Recipe

    def paint(self, commissions: list[Commission], turn: int) -> list[Painting | RecordingFailed]:
        """`turn` counts the unusable images that each has had."""
        ...


def prompt_for(template: PromptFile, choice: str, question: str = "") -> str:
    subject = _BOILERPLATE.sub("", question).split()[:_MOST_SUBJECT_WORDS]
    values = {
        "choice": _phrase(choice).rstrip("."),
        "subject": _phrase(" ".join(subject)).capitalize(),
    }
    return require_shown(template, values, "choice")


def _phrase(text: str) -> str:
    # CLIP reads all in lower case, so "Dog" and "dog" need only one image.
    return " ".join(text.replace("_", " ").lower().split())
