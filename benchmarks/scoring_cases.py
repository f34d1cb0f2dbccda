"""Made-up BLAB rows, with imperfect but well-formed predictions for each."""

import json
import random
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Case = tuple[Row, str, str]
"""A row of the key, the prompt that was sent, and the model's reply."""

_COMMON = ["the", "the", "the", "no,", "no", "I", "it's", "and", "The", "a", "well-known", "so."]
_OPTIONS = (
    " Listen to the audio and select one option from the provided choices that best matches the "
    "answer. Options: (A) Very Pleasant (B) Pleasant (C) Neutral (D) Unpleasant"
)
_EVENT_FORMATS = {
    "event_duration": ". Provide only the numeric value as an integer without any explanation. "
    "Do not use the MM:SS format.",
    "event_duration_short_audio": ". Return only a numeric integer value without any explanation.",
}


def write_cases(folder: Path, task: str, recordings: int, words: int) -> tuple[Path, Path]:
    """The key's file and the predictions' file."""
    key, predictions = folder / f"{task}.json", folder / f"{task}.predictions.json"
    with key.open("w") as rows, predictions.open("w") as replies:
        separators = ("," if number else "[" for number in count())
        for number in range(recordings):
            audio = f"{number}.flac"
            for row, prompt, reply in _cases(task, random.Random(f"{task} {number}"), words):
                separator = next(separators)
                rows.write(separator + json.dumps({"audio": audio, **row}))
                answer = {"audio": f"audio/{audio}", "prompt": prompt, "prediction": reply}
                replies.write(separator + json.dumps(answer))
        rows.write("]")
        replies.write("]")
    return key, predictions


def _cases(task: str, chance: random.Random, length: int) -> Iterator[Case]:
    if task == "word_localization":
        words = _words(chance, length)
        yield {"question": "When?", "groundtruth": words}, "When?", _heard(chance, words)
    elif task == "advertisement_localization":
        yield _spans(chance, _words(chance, length), "Which ads?", "advertisement", length // 10)
    elif task == "named_entity_localization":
        words = _words(chance, length)
        for question in ("Which names?", "Which names? Only places."):
            yield _spans(chance, words, question, "entity", 3)
    elif task == "speaker_number_estimation":
        low = chance.randint(2, 9)
        row = {"question": "Voices?", "groundtruth": chance.choice([low, [low, low + 2]])}
        yield row, "Voices?", str(low + chance.randint(-1, 3))
    elif task == "entire_duration":
        seconds = chance.randint(900, 5000)
        reply = f"{seconds + chance.randint(-4, 4)}{chance.choice(['', ' seconds'])}"
        yield {"question": "How long?", "groundtruth": seconds}, "How long?", reply
    elif task in _EVENT_FORMATS:
        units = ["seconds", "minutes"] if task == "event_duration" else ["seconds"]
        for event in ("laughter", "applause", "music"):
            unit, answer = chance.choice(units), chance.randint(5, 50)
            question = f"For how many {unit} is there {event}"
            row = {"question": question, "groundtruth": answer, "answer_type": unit}
            yield row, question + _EVENT_FORMATS[task], str(answer + chance.randint(-3, 3))
    else:
        for question in ("How does the host feel?", "How does the guest feel?"):
            right = chance.choice("ABCD")
            form = chance.choice(["({})", "**({})**", "I first thought (A), but it is ({})."])
            reply = form.format(chance.choice([right, *"ABCD"]))
            yield {"question": question, "correct_option": right}, question + _OPTIONS, reply


def _words(chance: random.Random, length: int) -> list[Row]:
    """0.36 s apart on average, so that 10,000 take an hour."""
    words, at = [], 0.0
    for _ in range(length):
        text = chance.choice(_COMMON) if chance.random() < 0.5 else f"w{chance.randrange(2000)}"
        start, at = at, at + chance.randint(3, 33) * 0.02
        words.append({"word": text, "start": round(start, 3), "end": round(at - 0.02, 3)})
    return words


def _heard(chance: random.Random, words: Iterable[Row]) -> str:
    """With words missed, repeated, respelt and shifted, some by just the tolerance."""
    heard = []
    for word in words:
        for _ in range(chance.choice([0, 1, 1, 1, 1, 1, 1, 2])):
            text = chance.choice([word["word"]] * 7 + [word["word"].title(), word["word"] + "!"])
            heard.append({"word": text, **_moved(chance, word["start"], word["end"], 0.26)})
    return f"```json\n{json.dumps(heard)}\n```"


def _spans(chance: random.Random, words: list[Row], question: str, name: str, most: int) -> Case:
    """With spans missed, shifted, overlapping and made up, and some past the last word."""
    places = [*range(0, len(words) - 2 * most, 2 * most + 1), len(words) - most]
    firsts = sorted(chance.sample(places, min(len(places), chance.choice([0, 1, 2, 3, 4]))))
    marked, listed, found = [dict(word) for word in words], [], []
    for first in firsts:
        inside = marked[first : first + chance.randint(1, most)]
        for word in inside:
            word["word"] = f"#{word['word']}"
        start, end = inside[0]["start"], inside[-1]["end"]
        listed.append({"entity" if name == "entity" else "text": "x", "start": start, "end": end})
        for _ in range(chance.choice([0, 1, 1, 1, 2])):
            found.append({name: "x", **_moved(chance, start, end, most / 10)})
    if chance.random() < 0.4:
        start = chance.choice(words)["start"]
        found.append({name: "y", **_moved(chance, start, start + most / 3, 0.1)})
    truth = {"entities" if name == "entity" else "ads_segment": listed, "word_timestamp": marked}
    return {"question": question, "groundtruth": truth}, question, json.dumps(found)


def _moved(chance: random.Random, start: float, end: float, most_s: float) -> dict[str, float]:
    steps = round(most_s / 0.02)
    times = (max(0.0, round(at + chance.randint(-steps, steps) * 0.02, 3)) for at in (start, end))
    return dict(zip(("start", "end"), sorted(times), strict=True))
