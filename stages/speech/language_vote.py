"""Which language a recording is in, from Whisper's guesses."""

from collections import Counter

# Most of the "Welsh" that Whisper learnt from was British English, so it takes one for the other.
_LEAST_ENGLISH_AGAINST_WELSH = 0.25


def winner(votes: Counter[str]) -> str:
    [(language, most)] = votes.most_common(1)
    is_british = language == "cy" and votes["en"] >= _LEAST_ENGLISH_AGAINST_WELSH * most
    return "en" if is_british else language
