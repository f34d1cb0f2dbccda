"""Transcripts made from plain sentences, at a steady pace."""

from earmark.hashing import digest
from earmark.provenance import Recipe
from earmark.span import Span
from earmark.transcript import Sentence, Transcript, Word

WORD_MS = 400


def transcript_of(sentences, language="en"):
    built, at = [], 0
    for sentence in sentences:
        words = []
        for text in sentence.split():
            span = Span(start_ms=at, end_ms=at + WORD_MS - 50)
            words.append(Word(text=text, span=span, confidence=0.9))
            at += WORD_MS
        built.append(Sentence.of(words, language))
    return Transcript(language=language, sentences=tuple(built))


def stored(workspace, transcript):
    recipe = Recipe(stage="transcript", version=0)
    return workspace.results.obtain(recipe, [digest(transcript)], Transcript, lambda: transcript)
