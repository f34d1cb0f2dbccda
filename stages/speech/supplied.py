"""Reads a transcript that the user supplies: WhisperX JSON, SRT or VTT."""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import pysubs2
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from earmark.errors import EarmarkError, explain
from earmark.plain_text import plain_line
from earmark.span import Span
from earmark.stages.speech.text import Segment, Text, Token
from earmark.transcript import split_words

MAX_MEGABYTES = 100
# Tags, sound descriptions, sung lines, and the marks and labels of a change of speaker.
_NOT_SPOKEN = re.compile(
    r"<[^<>]*>|\[[^\[\]]*\]:?|^\([^()]*\)$|♪[^♪]*♪?"
    r"|(?i:\((laugh|chuckl|sigh|cough|music|applau|inaudible|crosstalk)\w*\))"
    r"|^\s*([-–]\s*|>>\s*)?[A-Z][A-Z\d_ ]{1,20}:(?=\s)|>>|^\s*[-–](?=\D)"
)
_NAME_LABEL = re.compile(r"^\s*[A-ZÀ-Þ][\w.'’-]*(?: [A-ZÀ-Þ\d][\w.'’-]*){0,3}:(?=\s)")
_FLASH_MS = 50
_JsonText = Annotated[
    str, BeforeValidator(lambda text: plain_line("" if text is None else str(text)))
]


class _JsonWord(BaseModel):
    word: _JsonText = Field(validation_alias=AliasChoices("word", "text"))
    start: float | None = None
    end: float | None = None
    score: float | None = Field(None, validation_alias=AliasChoices("score", "probability"))
    speaker: str | int | None = None


class _JsonSegment(BaseModel):
    start: float = Field(ge=0, allow_inf_nan=False)
    end: float = Field(ge=0, allow_inf_nan=False)
    text: _JsonText = ""
    words: list[_JsonWord] | None = None


class _JsonFile(BaseModel):
    segments: list[_JsonSegment]
    language: str | None = None


def read_transcript(path: Path, language: str | None = None) -> Text:
    """`language` is used when the file names none; if it is None or "auto", the text tells."""
    suffix = path.suffix.lower()
    if suffix not in {".json", ".srt", ".vtt"}:
        raise EarmarkError(f"{path}: a transcript must be WhisperX .json, .srt or .vtt.")
    try:
        if path.stat().st_size > MAX_MEGABYTES * 2**20:
            raise EarmarkError(f"{path} is larger than the limit of {MAX_MEGABYTES} MB.")
        content = path.read_text(encoding="utf-8-sig")
        parsed = _parse_json(content) if suffix == ".json" else _parse_subtitles(content, suffix)
        text = _to_text(parsed, None if language == "auto" else language)
    except OSError as error:
        raise EarmarkError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise EarmarkError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except ValidationError as error:
        raise EarmarkError(f"{path} is not a usable transcript: {explain(error)}.") from None
    except (ValueError, pysubs2.Pysubs2Error) as error:
        raise EarmarkError(f"{path} is not valid {suffix[1:].upper()}: {error}.") from None
    if not text.segments:
        raise EarmarkError(f"{path} holds no timed text. Check its format and its encoding.")
    return text


def _parse_json(content: str) -> _JsonFile:
    # WhisperX writes NaN for a time that it could not find.
    data = json.loads(content, parse_constant=lambda _: None)
    return _JsonFile.model_validate({"segments": data} if isinstance(data, list) else data)


def _parse_subtitles(content: str, suffix: str) -> _JsonFile:
    if suffix == ".vtt":
        # pysubs2 would read a comment, or the next cue's name, as more of the text.
        blocks = re.split(r"\n[ \t]*\n(?=\S)", content)
        content = "\n\n".join(cue[0] for b in blocks if (cue := re.search(r"(?m)^.*-->(?s:.*)", b)))
    cues = pysubs2.SSAFile.from_string(content, format_=suffix[1:])
    cues.sort()
    return _JsonFile(segments=list(_spoken_cues(cues)))


def _names_speakers(cues: pysubs2.SSAFile) -> bool:
    """Names recur, and open many cues. A rare "Remember:" is speech."""
    labels = [found[0] for cue in cues if (found := _NAME_LABEL.match(cue.plaintext))]
    return len(set(labels)) < len(labels) and len(labels) * 10 >= len(cues)


def _spoken_cues(cues: pysubs2.SSAFile) -> Iterator[_JsonSegment]:
    last_line, names_speakers = None, _names_speakers(cues)
    for cue in cues:
        shown = cue.plaintext.splitlines()
        if names_speakers:
            shown = [_NAME_LABEL.sub("", line) for line in shown]
        cleaned = (_NOT_SPOKEN.sub(" ", plain_line(html.unescape(line))) for line in shown)
        lines = [" ".join(line.split()) for line in cleaned if line.strip()]
        # Automatic captions scroll: each cue starts by repeating the line before.
        scrolls = lines and lines[0] == last_line and (len(lines) > 1 or cue.duration < _FLASH_MS)
        last_line = lines[-1] if lines else None
        text = " ".join(lines[1:] if scrolls else lines)
        yield _JsonSegment(start=cue.start / 1000, end=cue.end / 1000, text=text)


def _to_text(file: _JsonFile, language: str | None) -> Text:
    code = re.split("[-_]", (file.language or language or _guess_language(file)).strip().lower())[0]
    if len(code) > 3:
        code = _guess_language(file)  # Some tools write "english".
    segments = []
    for segment in sorted(file.segments, key=lambda segment: segment.start):
        tokens = [_token(word) for word in segment.words or [] if word.word]
        tokens = tokens or [Token(text=word) for word in split_words(segment.text, code)]
        if tokens:
            span = Span.from_seconds(segment.start, segment.end)
            segments.append(Segment(span=span, tokens=tuple(tokens)))
    return Text(language=code, segments=tuple(segments))


def _token(word: _JsonWord) -> Token:
    span = None
    if word.start is not None and word.end is not None and 0 <= word.start <= word.end:
        span = Span.from_seconds(word.start, word.end)
    return Token(
        text=word.word,
        span=span,
        confidence=None if word.score is None else min(1, max(0, word.score)),
        speaker=None if word.speaker is None else str(word.speaker),
    )


def _guess_language(file: _JsonFile) -> str:
    import py3langid

    texts = (s.text or " ".join(word.word for word in s.words or []) for s in file.segments)
    return str(py3langid.classify(" ".join(texts).lower()[:20_000])[0])
