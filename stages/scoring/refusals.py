"""Tells what a model answered from what it said in declining to, which may hold numbers too.

Losing a right answer is worse than reading a refusal's number. So only a clause that is plainly
no answer is left out, and what stands before or after it is always read.
"""

import re

_I_CANNOT = (
    r"\bI(?:['’]m| am)? (?:\w+ly )?(?:can ?not|can['’]?t|could(?: not|n['’]t)|unable to|not able to"
    r"|do(?: not|n['’]t) have the (?:cap)?ability to) (?:\w+ly )?"
)
_PROCESS = r"(?:process|analy[sz]e|access|handle|accept|transcribe|listen to|work with)\b"
# A comma in "2, 3, or 4", and a mark inside a number, end no clause.
_IN_CLAUSE = (
    r"(?:(?!\b(?:but|and|so|yet|(?:al)?though|however|aber|pero|tetapi)\b| - | \((?![A-H]\)))"
    r"[^.,;:!?\n\"–—。，、但]|[.,:](?=\d)|,(?= (?:or |\d+,? or |\d+, \d)))"
)
_REFUSAL = re.compile(
    rf"(?i){_I_CANNOT}|\bI can only {_PROCESS}"
    r"|\b(?:audio|file|recording|clip) is too (?:long|large)"
    r"|\b(?:ich kann|kann ich|no puedo|tidak (?:dapat|boleh))\b|无法|不能|できません"
)
_NO_ANSWER = re.compile(
    "(?i)(?:"
    # A limit.
    rf"{_I_CANNOT}{_PROCESS}(?={_IN_CLAUSE}{{0,80}}(?:than \d|[ \d-](?:second|minute|hour)))"
    rf"|\bI can (?:only )?{_PROCESS}(?={_IN_CLAUSE}{{0,80}}[ \d-](?:second|minute|hour))"
    r"|\bmust be (?:under|shorter|less)\b|\b(?:limit|maximum (?:\w+ )?length) (?:is|of)\b"
    r"|\b(?:ich kann|kann ich)(?: [\w-]+){0,6} (?:nicht|kein\w*)(?: [\w-]+){0,8}"
    r" (?:verarbeiten|analysieren)"
    r"|\bno puedo (?:procesar|analizar)|\btidak (?:dapat|boleh) (?:memproses|menganalisis)"
    r"|(?:无法|不能)(?:处理|分析)|\d+[秒分][^。、\n]{0,30}(?:処理|分析)できません"
    # A request for something else.
    r"|\bplease (?:send|upload|provide|trim|split)\b"
    # A question that it leaves open.
    rf"|{_I_CANNOT}(?:tell|say|determine|decide|confirm)"
    r" (?:(?:whether|if) (?:it|there|this|s?he|they|the (?:speaker|answer))\b|\([A-H]\))"
    rf"){_IN_CLAUSE}*"
)
_UNHEARD = re.compile(
    rf"(?i){_I_CANNOT}(?:listen\b|(?:hear|{_PROCESS}) (?:the |this )?(?:audio|recording|file|clip))"
)
_AN_EXAMPLE = re.compile(r"(?i)\b(?:an|for) example\b")
_A_BASIS = re.compile(r"(?i)\b(?:based on|transcript|caption)")


def is_refusal(text: str) -> bool:
    return without_refusals(text) != text


def without_refusals(reply: str) -> str:
    """Keeps the "3" of "I can't be exact, but I'd say 3", and not the "30" of a stated limit."""
    return _NO_ANSWER.sub("", reply) if _REFUSAL.search(reply) else reply


def only_shows_the_form(lead: str, is_empty: bool) -> bool:
    """Whether the model did not listen, and the list after `lead` is an example or is empty."""
    if not _UNHEARD.search(lead) or _A_BASIS.search(lead):
        return False
    return is_empty or bool(_AN_EXAMPLE.search(lead))
