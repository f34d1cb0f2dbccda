"""What the stored verdicts say of each piece."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from earmark.settings import Settings
from earmark.stages.exam.review.corrections import agree, why_unfit
from earmark.stages.exam.review.pieces import Kind, Piece, is_piece_id, question_id_of
from earmark.stages.review.ledger import Ledger
from earmark.stages.review.policy import Judgement, drawn, weigh
from earmark.verdict import Verdict


@dataclass(frozen=True)
class PieceCase:
    piece: Piece
    verdicts: Sequence[Verdict]
    """One decision for each reviewer, on this very content."""
    needed: int
    judgement: Judgement


class Judge:
    def __init__(self, settings: Settings, ledger: Ledger, question_ids: Collection[str]) -> None:
        self._settings, self._ledger, self._question_ids = settings, ledger, question_ids
        self._samples: dict[Kind, set[str]] = {}
        items = (entry.verdict.item for entry in ledger.entries())
        self.heard_of = {question_id_of(item) for item in items if is_piece_id(item)}
        """The questions that any verdict is about."""

    def case(self, piece: Piece) -> PieceCase:
        said = []
        if piece.question.id in self.heard_of:
            said = self._ledger.decisions(piece.id, piece.content_hash)
        # One that was stale on import could not be checked then.
        verdicts = [verdict for verdict in said if not why_unfit(piece, verdict)]
        policy = self._settings.review.policy_of(piece.kind)
        is_suspect = piece.faults or (piece.picture and piece.picture.redrawn)
        needed = max(policy.verdicts if self._is_sampled(piece) else 0, 1 if is_suspect else 0)
        return PieceCase(piece, verdicts, needed, weigh(verdicts, needed, partial(agree, piece)))

    def unvouched(self, cases: Iterable[PieceCase]) -> set[tuple[Kind, str]]:
        """Each kind and part whose pieces outside the sample are drafts, until half has passed."""
        passed: dict[tuple[Kind, str], list[bool]] = {}
        for case in cases:
            piece, judgement = case.piece, case.judgement
            policy = self._settings.review.policy_of(piece.kind)
            if policy.sample < 1 and policy.verdicts:
                sample = passed.setdefault((piece.kind, piece.part), [])
                if self._is_sampled(piece):
                    sample.append(judgement.state == "settled" and not judgement.rejected)
        return {key for key, sample in passed.items() if 2 * sum(sample) < max(1, len(sample))}

    def _is_sampled(self, piece: Piece) -> bool:
        share = self._settings.review.policy_of(piece.kind).sample
        if share == 1:
            return True
        if piece.kind not in self._samples:
            seed = self._settings.blab.seed
            self._samples[piece.kind] = drawn(self._question_ids, share, seed, "exam")
        return piece.question.id in self._samples[piece.kind]
