"""Reads which choice a model picked: by its text in any language, its letter or its number."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_uppercase

from earmark.stages.scoring.key import TrueChoice
from earmark.stages.scoring.refusals import is_refusal, without_refusals

_TAGGED = re.compile(
    r"(?i)<answer>([^<]*)</answer>|\\boxed\{(?:\\text(?:bf)?\{)?([^{}]*)\}"
    r"""|"(?:final_)?(?:answer|choice|option)":\s*("[^"]*"|\d)"""
)
_CUE = re.compile(
    r"(?im)(?:answer|(?:correct|best|right) (?:option|choice)|antwort|respuesta|jawapan(?:nya)?"
    r"|答案|答え|回答|正解)[\"']*(?: (?:correcta|yang betul))?"
    r"(?: ?(?:(?:is|ist|lautet|es(?: la(?= \(?[A-H]\b))?|ialah|adalah)\b:?|:|是:?|は))"
    r"|\bI(?:'d|'ll| would| will)? (?:choose|pick|select|go with)\b:?|^(?:final )?answer$"
)
_BRACKETED = re.compile(r"\(([A-H])\)")
_NAMED = re.compile(r"\b(?i:option|choice|opción|pilihan) ([A-H1-8])\b|(?:选项|選択肢) ?([A-H1-8])")
_ALONE = re.compile(r"[(\[]?([A-Ha-h1-8])(?:\.0|[)\].:])?(?:です|选项)?")
_LEADING = re.compile(r"[(\[]?([A-H1-8])(?:[)\].:,]| -) (.*)")
_MORE_LETTERS = re.compile(r"(?:(?:or |and )?[B-H]\b[, ]*)+")
# "A" is also an article, so only some words may follow it.
_ANNOUNCED_LETTER = re.compile(r"([B-H](?= (?!or|and))|A(?= (?:because|since|as)\b))")
_NEGATION = re.compile(
    r"(?i)(?:\b(?:not|nicht|bukan|rather than)|n't|不是)"
    r"(?: sound| seem| feel| appear)?(?: like)?(?: an?| the)?\W*$"
)
_OR = re.compile(r"(?i)\W*(?:or|and|oder|o|atau|或|か)?\W*")
_WRAPPING = " \"'“”„‘’「」『』{}.。!"
# Japanese and Chinese put no space between words.
_SPACED = r"[0-9a-zà-ÿ#♯♭]"


def read_choice(reply: str, truth: TrueChoice) -> int | None:
    """The position, from 0. None if the reply names no choice, or hedges between several."""
    if tagged := _TAGGED.findall(reply):
        reply = "".join(tagged[-1])
    answered = without_refusals(reply)
    # A choice can itself be "I can't tell if it is a dog".
    if answered != reply and not any(is_refusal(c) for choices in truth.wordings for c in choices):
        reply = answered
    lines = [line for line in map(_plain, reply.splitlines()) if line]
    text = " ".join(lines)
    # Text first, because a choice can itself be "B" (a note) or "2" (a count).
    if (position := _whole(text, truth)) is not None:
        return position
    if (position := _announced(lines, truth)) is not None:
        return position
    if (position := _on_its_own_line(lines, truth)) is not None:
        return position
    is_list = sum(bool(_LEADING.fullmatch(line)) for line in lines) > 1
    return _within(text, truth, may_lead=not is_list)


def _announced(lines: list[str], truth: TrueChoice) -> int | None:
    """What follows the last "the answer is" that is followed by one, up to the end of its line."""
    for rest in reversed(_CUE.split("\n".join(lines))[1:]):
        announced, *below = rest.strip().split("\n", 2)
        if rest.startswith("\n") and below and _LEADING.fullmatch(below[0]):
            continue  # "To find the answer:", and a list that goes through the choices.
        sentence = re.split(r"(?<=\w\w|\w\))[.;] |。", announced)[0]
        letter = _ANNOUNCED_LETTER.match(sentence)
        for position in (
            _whole(announced, truth),
            _within(sentence, truth),
            _whole(letter[1], truth) if letter else None,
        ):
            if position is not None:
                return position
    return None


def _on_its_own_line(lines: list[str], truth: TrueChoice) -> int | None:
    """An answer above or below its explanation, which often names the other choices."""
    stated = [_stated(line, truth) for line in lines]
    if len(set(stated) - {None}) != 1:
        return None
    # Not the first entry of a list that goes through the choices.
    opens_a_list = any(_LEADING.fullmatch(line) for line in lines[1:2]) and stated[0] == 0
    return stated[-1] if stated[0] is None or opens_a_list else stated[0]


def _stated(line: str, truth: TrueChoice) -> int | None:
    """Of a line that holds a label, a choice's text, or the two, and nothing else."""
    leading = _LEADING.fullmatch(line)
    if leading and (position := _whole(leading[2], truth)) is not None:
        return position if position == _position(leading[1], truth) else None
    return _whole(line, truth)


def _whole(text: str, truth: TrueChoice) -> int | None:
    bare = text.strip(_WRAPPING)
    for fold in (str, str.casefold):
        for choices in truth.wordings:
            texts = [fold(_plain(choice).strip(_WRAPPING)) for choice in choices]
            if bare and fold(bare) in texts:
                # Of a repeated choice, either copy is the right text.
                is_right = texts[truth.position : truth.position + 1] == [fold(bare)]
                return truth.position if is_right else texts.index(fold(bare))
    if alone := _ALONE.fullmatch(bare):
        return _position(alone[1], truth, may_be_text=alone[0] == alone[1])
    return None


def _within(text: str, truth: TrueChoice, may_lead: bool = True) -> int | None:
    if (position := _whole(text, truth)) is not None:
        return position
    for pattern in (_BRACKETED, _NAMED):
        labels = [
            (position, match)
            for match in pattern.finditer(text)
            if (position := _position(match[1] or match[2], truth)) is not None
            and not _is_negated(text, match.start())
        ]
        if labels:
            return _last_unless_hedged(labels, text, truth.count)
    if may_lead and (leading := _LEADING.fullmatch(text.strip(_WRAPPING))):
        return None if _MORE_LETTERS.fullmatch(leading[2]) else _position(leading[1], truth)
    for choices in truth.wordings:
        if mentioned := _mentioned(text.casefold(), choices):
            return mentioned.pop() if len(mentioned) == 1 else None
    return None


def _last_unless_hedged(
    labels: list[tuple[int, re.Match[str]]], text: str, count: int
) -> int | None:
    """The last, as the BLAB authors take it; but not of "(A) or (B)", or of the list repeated."""
    position, match = labels[-1]
    if len(labels) > 1 and labels[-2][0] != position:
        is_list = [label[0] for label in labels] == list(range(count)) and count > 2
        if is_list or _OR.fullmatch(text, labels[-2][1].end(), match.start()):
            return None
    return position


def _mentioned(text: str, choices: Sequence[str]) -> set[int]:
    """The longest text wins, so that "very pleasant" does not also name "pleasant"."""
    named = {_plain(choice).strip(_WRAPPING).casefold(): i for i, choice in enumerate(choices)}
    # A lone "a" in a sentence is no note.
    texts = sorted(set(named) - {"", "a"}, key=len, reverse=True)
    if not texts:
        return set()
    pattern = rf"(?<!{_SPACED})(?:{'|'.join(map(re.escape, texts))})(?!{_SPACED})"
    return {named[m[0]] for m in re.finditer(pattern, text) if not _is_negated(text, m.start())}


def _position(label: str, truth: TrueChoice, may_be_text: bool = False) -> int | None:
    if may_be_text and truth.wordings:
        # Among choices such as "3" and "5", or "C" and "G", a bare "2" or "B" is a wrong text.
        kind = r"\d+\b.*" if label.isdigit() else r"[A-G][#♯♭b]?"
        if any(re.fullmatch(kind, choice) for choice in truth.wordings[0]):
            return None
    position = int(label) - 1 if label.isdigit() else ascii_uppercase.index(label.upper())
    return position if position < truth.count else None


def _is_negated(text: str, at: int) -> bool:
    return bool(_NEGATION.search(text[max(0, at - 20) : at]))


def _plain(text: str) -> str:
    unmarked = re.sub(r"```(?:json|text)?|</?answer>|^#+ |[*`]", "", text)
    return " ".join(unicodedata.normalize("NFKC", unmarked).replace("’", "'").split())
