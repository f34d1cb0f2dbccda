"""The shape of a translation. As in replies.py, docstrings are sent as part of the schema."""

from earmark.value import Value


class TranslatedChoice(Value):
    """One choice, before and after."""

    english: str
    """Exactly as it was given, without its number."""
    translation: str


class TranslationReply(Value):
    """A translated multiple-choice question."""

    question: str
    choices: tuple[TranslatedChoice, ...]
    """One for each choice, in the given order."""
