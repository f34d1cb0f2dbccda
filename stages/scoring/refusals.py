"""Tells what a model answered from what it said in declining to, which may hold numbers too."""

import re

_UNABLE = (
    r"(?:can ?not|can['’]?t|could(?: not|n['’]t)|won['’]t|will not|unable to|not able to"
    r"|(?:not |im)possible(?: for me)? to|no way (?:to|of)|not capable of"
    r"|do(?: not|n['’]t) have the (?:cap)?ability to) (?:\w+ly )?"
)
_MEDIA = (
    r"(?:(?:the|this|that|these|those|your|any|an?|actual|attached|provided|\d[\w-]*"
    r"|minutes?|hours?|seconds?) ){0,4}(?:audio|files?|recordings?|clips?|attachments?)\b"
)
# It did not listen, so nothing that follows is an answer unless it is offered as one.
_UNHEARD = (
    rf"{_UNABLE}(?:(?:help|assist) (?:you )?with|comply|fulfill?|do that"
    r"|be (?:processed|analy[sz]ed|opened|accessed)|listen"
    r"|(?:process|analy[sz]e|access|handle)(?=[.,]| (?:it|this|that|more|all|anything|or|\d+)\b)"
    r"|(?:process|analy[sz]e|access|handle|hear|open|play|transcribe)"
    rf"(?: or \w+(?: to)?)? {_MEDIA})\b"
    rf"|(?:do|did)(?: not|n['’]t) (?:have(?: access to)?|see|receive|support) {_MEDIA}"
    r"|no (?:audio|file|recording)(?: \w+){0,3} (?:attached|provided|received|uploaded)"
    r"|(?:audio|file|recording|clip) (?:is too (?:long|large|big)|exceeds)"
    r"|can only (?:process|handle|accept|analy[sz]e)|must decline"
    r"|(?:kann ich|ich kann)(?: [\w-]+){0,6} (?:nicht|kein\w*)(?: [\w-]+){0,8}"
    r" (?:verarbeiten|analysieren|anhören|abspielen|helfen)"
    r"|no puedo (?:procesar|analizar|acceder|escuchar|ayudar)"
    r"|tidak (?:dapat|boleh) (?:memproses|menganalisis|mengakses|mendengar|membantu)"
    r"|(?:无法|不能)(?:处理|分析|访问|收听)|(?:処理|分析|解析|再生)(?:することは)?できません"
)
# It leaves one thing open, and may well answer in the next sentence.
_UNDECIDED = (
    rf"{_UNABLE}(?:be )?(?:determined?|tell|say|count(?:ed)?|answer(?:ed)?|provide|give"
    r"|estimate|identify|choose|decide|confirm|know|measure|judge|process|analy[sz]e)\b"
    r"|(?:kann ich|ich kann) nicht (?:sagen|bestimmen)|no puedo (?:determinar|decir)"
    r"|tidak dapat menentukan|无法(?:确定|判断)|判断できません"
)
# What someone in the recording cannot do is no refusal.
_REFUSAL = re.compile(
    r"(?i)(?<![a-z])(?<!\bhe )(?<!\bshe )(?<!\bthey )(?<!speaker )"
    r"(?P<own>(?:I|we)(?:['’]m| am| are)? (?:\w+ly )?)?"
    rf"(?:(?P<unheard>{_UNHEARD})|{_UNDECIDED})"
)
_ADVICE = re.compile(
    r"(?i)\b(?:please|try (?:again|\w+ing)|if you|you (?:can|could|may|might)|example|format"
    r"|I can (?:only|help|assist|process|handle)|limit|maximum|exceeds?|supported)\b"
)
_OFFERED = re.compile(
    r"(?i)\b(?:but|however|still|nevertheless|guess|estimated?|answer|based on|the transcript"
    r"|I(?:['’]d| would|['’]ll| will) (?:say|choose|pick|go)|aber|antwort|pero|respuesta"
    r"|tetapi|jawapan)\b|但|答案|答え|\\boxed"
)
_TURN = re.compile(
    r"(?i)\b(?:but|however|aber|pero|tetapi)\b|但|;|: |\s[-–]\s|—|(?<=sure),|(?<=exactly),"
    r"|, (?=(?:so|I|there|it|the|my|she|he|they|based|about|around|roughly|probably|maybe)\b)"
)
_CONTRAST = re.compile(r"(?i)\b(?:but|(?:al)?though|however)\b|, and\b")
_A_REASON = re.compile(
    r"(?i)^\W*(?:as|with|without|from|since|because|given|based|at)\b"
    r"|\b(?:so|therefore|which)\W*$"
)
_SENTENCE_END = re.compile(r"((?<=\D[.!?]) +|(?<=\w\d[.!?]) +|(?<=\w \d[.!?]) +|(?<=。)|\n)")
_QUOTED = re.compile(
    r"\"[^\"\n]*\"|“[^“”\n]*”|「[^「」\n]*」|(?<!\w)'(?:[^'\n]|\b'\b){1,200}'(?!\w)"
)
_ANSWER_ALONE = re.compile(r"\W*(?:\(?[A-H]\).*|[A-H]|\d[\d:.,]*(?: [a-z]+)?)\W*")


def is_refusal(text: str) -> bool:
    return _REFUSAL.search(text) is not None


def without_refusals(reply: str) -> str:
    """Keeps the "3" of "I can't be exact, but I'd say 3", and not the "30" of a stated limit."""
    return _sifted(reply)[0]


def ends_refusing(reply: str) -> bool:
    """Whether it says that it did not listen, and offers no answer after that."""
    return _sifted(reply)[1]


def _sifted(reply: str) -> tuple[str, bool]:
    masked = _QUOTED.sub(_masked, reply)
    if not is_refusal(masked):
        return reply, False
    kept: list[str] = []
    start, is_unheard = 0, False
    for part in _SENTENCE_END.split(masked):
        at, end = start, start + len(part)
        start = end
        if not part.strip():
            kept.append(part)
            continue
        while refusal := _REFUSAL.search(masked, at, end):
            if not is_unheard:
                kept.append(_stated_before(reply[at : refusal.start()], bool(refusal["own"])))
            if refusal["unheard"]:
                kept, is_unheard = (
                    [said for said in kept if said.isspace() or _is_offered(said)],
                    True,
                )
            turn = _TURN.search(masked, refusal.end(), end)
            at = turn.start() if turn else end
        rest = reply[at:end]
        if not _ADVICE.search(masked, at, end):
            if _is_offered(rest):
                is_unheard = False
            if not is_unheard:
                kept.append(rest)
    return "".join(kept), is_unheard


def _masked(quote: re.Match[str]) -> str:
    """Hides a quoted speaker's words, but not a reply that is all in quotes or a JSON value."""
    is_own = quote.start() == 0 or quote.string.endswith(('":', '": '), 0, quote.start())
    return quote[0] if is_own else "_" * len(quote[0])


def _stated_before(lead: str, is_own: bool) -> str:
    """What a sentence says before it refuses, unless that is the refusal's subject or reason."""
    if _ADVICE.search(lead):
        return ""
    if contrast := _CONTRAST.search(lead):
        return lead[: contrast.start()]
    return lead if is_own and not _A_REASON.search(lead) else ""


def _is_offered(text: str) -> bool:
    return bool(_OFFERED.search(text) or _ANSWER_ALONE.fullmatch(text))
