"""Prepares subtitles, whose times are only roughly right, for alignment."""

from collections.abc import Sequence

from earmark.span import Span
from earmark.stages.speech.invented import CREDIT, is_subtitle_credit
from earmark.stages.speech.text import Segment, Text
from earmark.transcript import Discarded, join_words

_LONGEST_MS = 30_000
_SLACK_MS = 1000


def in_alignable_groups(text: Text, audio_span: Span) -> Text:
    """Join cues into stretches with slack around them, so that words can leave their cue."""
    cues, discarded = [], list(text.discarded)
    for cue in text.segments:
        said = join_words((token.text for token in cue.tokens), text.language)
        if is_subtitle_credit(said):
            discarded.append(Discarded(text=said, span=cue.span, reason=CREDIT))
        else:
            cues.append(cue)
    groups = _groups(cues)
    spans = [Span.covering(cue.span for cue in group) for group in groups]
    segments = []
    for index, (group, span) in enumerate(zip(groups, spans, strict=True)):
        # The slack stops at the neighbours, whose words would be mistaken for this group's.
        start = min(spans[index - 1].end_ms, span.start_ms) if index else 0
        end = spans[index + 1].start_ms if index + 1 < len(spans) else audio_span.end_ms
        free = Span(start_ms=start, end_ms=max(end, span.end_ms)).clamped(audio_span)
        tokens = tuple(token for cue in group for token in cue.tokens)
        segments.append(Segment(span=span.padded(_SLACK_MS, free), tokens=tokens))
    return Text(language=text.language, segments=tuple(segments), discarded=tuple(discarded))


def _groups(cues: Sequence[Segment]) -> list[list[Segment]]:
    groups: list[list[Segment]] = []
    for cue in cues:
        if not groups or _gap(groups[-1][-1], cue) > 2 * _SLACK_MS:
            groups.append([cue])
            continue
        group = groups[-1]
        group.append(cue)
        if cue.span.end_ms - group[0].span.start_ms > _LONGEST_MS:
            # At the widest gap; of equal ones, the last.
            cut = max(range(1, len(group)), key=lambda i: (_gap(group[i - 1], group[i]), i))
            groups[-1:] = [group[:cut], group[cut:]]
    return groups


def _gap(before: Segment, after: Segment) -> int:
    return after.span.start_ms - before.span.end_ms
