import json

import pytest

from earmark.errors import EarmarkError
from earmark.span import Span
from earmark.stages.speech.sentences import to_transcript
from earmark.stages.speech.supplied import read_transcript

MINUTE = Span(start_ms=0, end_ms=60_000)
SRT = (
    "1\n00:00:01,000 --> 00:00:02,500\nHello there,\nmy friend.\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\nIt is 1984.\n"
)
VTT = (
    "WEBVTT - a title\n\nNOTE made by a machine\n\nfirst\n00:01.000 --> 00:02.500 align:start\n"
    "<v Host>Hello there,</v>\n<i>my</i>&nbsp;friend.\n\nNOTE and\nmore\n\nsecond-cue\n"
    "00:00:03.000 --> 00:00:04.000\n>> [laughs] It is 1984.\n"
)
CUES = [(1000, 2500, "Hello there, my friend."), (3000, 4000, "It is 1984.")]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_transcript(tmp_path / name)


def cues(text):
    return [
        (s.span.start_ms, s.span.end_ms, " ".join(t.text for t in s.tokens)) for s in text.segments
    ]


def words(tmp_path, segments):
    transcript = to_transcript(read(tmp_path, "a.json", json.dumps(segments)), MINUTE)
    return [(w.text, w.span.start_ms, w.span.end_ms, w.estimated) for w in transcript.words]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", SRT),
        ("a.SRT", "\ufeff" + SRT.replace("\n", "\r\n")),
        ("a.srt", "\n\n" + SRT.replace("\n\n", "\n\n\n\n").replace(",000", ".000").rstrip()),
        ("a.srt", SRT.replace("Hello", "{\\an8}- HOST: Hello")),
        ("a.vtt", VTT),
    ],
)
def test_subtitles_as_people_save_them_give_the_same_cues(tmp_path, name, content):
    text = read(tmp_path, name, content)
    assert (cues(text), text.language, text.has_word_times) == (CUES, "en", False)


def test_scrolling_captions_give_each_line_once(tmp_path):
    content = (
        "WEBVTT\n\n00:00.000 --> 00:01.000\n \nthe<00:00:00.500><c> first</c>\n\n"
        "00:01.000 --> 00:01.010\nthe first\n \n\n00:01.010 --> 00:02.000\nthe first\nand second\n"
    )
    assert [cue[2] for cue in cues(read(tmp_path, "a.vtt", content))] == ["the first", "and second"]


def test_word_times_are_used_as_they_are(tmp_path):
    timed = [
        {"word": " Hi", "start": 1.001, "end": 1.2},
        {"word": " you.", "start": 1.2, "end": 1.2},
    ]
    segment = {"start": 1, "end": 2, "text": "Hi you.", "words": timed}
    assert words(tmp_path, [segment]) == [("Hi", 1001, 1200, False), ("you.", 1200, 1200, False)]


def test_no_word_is_lost_where_alignment_failed(tmp_path):
    price = [{"word": "Only", "start": 1, "end": 2, "score": 0.9}, {"word": "$43,000"}]
    segments = [
        {"start": 1, "end": 2, "text": "Only $43,000", "words": price},
        {"start": 10, "end": 11, "text": "Call soon", "words": []},
        {"start": 20, "end": 21, "words": [{"word": "Bye", "start": float("nan"), "end": None}]},
    ]
    assert words(tmp_path, {"segments": segments, "language": "en"}) == [
        ("Only", 1000, 2000, False),
        ("$43,000", 2000, 2350, True),
        ("Call", 10_000, 10_500, True),
        ("soon", 10_500, 11_000, True),
        ("Bye", 20_000, 21_000, True),
    ]


def test_the_language_is_told_from_the_text_when_the_file_names_none(tmp_path):
    german = SRT.replace("Hello there,\nmy friend.", "Guten Morgen, wir sprechen heute über Züge.")
    assert read(tmp_path, "a.srt", german).language == "de"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "words", "must be WhisperX"),
        ("a.json", '{"segments": [', "not valid JSON"),
        ("a.json", '{"text": "no times"}', "segments: Field required"),
        ("a.json", '[{"start": 5, "end": 1, "text": "back"}]', "before its start"),
        ("a.srt", "only prose", "no timed text"),
        ("a.srt", SRT.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_transcript_names_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(EarmarkError, match=f"{name}.*{cause}"):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n\x1b[32mcafe\u0301\x1b[0m [music]\n"),
        ("a.json", '[{"start": 1, "end": 2, "text": null, "words": [{"word": "cafe\u0301"}]}]'),
    ],
)
def test_accents_are_composed_and_terminal_codes_dropped(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    [segment] = read_transcript(tmp_path / name, "fr").segments
    assert [token.text for token in segment.tokens] == ["caf\xe9"]


@pytest.mark.parametrize(
    ("cues", "spoken"),
    [
        (["Ann Lee: Hi.", "Speaker 2: Yes (laughs) sure.", "Ann Lee: Bye."], "Hi. Yes sure. Bye."),
        (["[SPEAKER_00]: Hi."], "Hi."),
        (["Remember: walk (slowly).", "Bye."], "Remember: walk (slowly). Bye."),
    ],
)
def test_speakers_names_are_dropped_but_not_speech_with_a_colon(tmp_path, cues, spoken):
    blocks = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n" for n, cue in enumerate(cues, 1))
    (tmp_path / "a.srt").write_text("\n".join(blocks))
    segments = read_transcript(tmp_path / "a.srt", "en").segments
    assert " ".join(token.text for segment in segments for token in segment.tokens) == spoken
