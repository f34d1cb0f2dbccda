"""An exam's current pieces, each with what its reviewers have said."""

from collections.abc import Iterator
from functools import lru_cache

from earmark.stages.context import Context
from earmark.stages.exam.current_questions import current_questions
from earmark.stages.exam.made_parts import made_pieces
from earmark.stages.exam.review.corrections import corrected_question
from earmark.stages.exam.review.judging import PieceCase
from earmark.stages.exam.review.pieces import Piece, question_id_of
from earmark.storage.exam import ExamStore


class ExamDocket:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.current = current_questions(context)
        self.indexes = ExamStore(context.workspace.files).indexes()
        self._pieces_of = lru_cache(maxsize=None)(self._load_pieces)

    def cases(self) -> Iterator[PieceCase]:
        """Nobody's time goes to the translations and images of a rejected question."""
        for question_id, case in self.current.cases.items():
            if question_id not in self.current.withdrawn:
                yield case
                if not case.judgement.rejected:
                    yield from map(self.current.judge.case, self._pieces_of(question_id))

    def piece(self, piece_id: str) -> Piece | None:
        """As it is now, even if its question was rejected or flagged."""
        case = self.current.cases.get(question_id := question_id_of(piece_id))
        if case is None or case.piece.id == piece_id:
            return case.piece if case else None
        return next((one for one in self._pieces_of(question_id) if one.id == piece_id), None)

    def _load_pieces(self, question_id: str) -> list[Piece]:
        case = self.current.cases[question_id]
        question = corrected_question(case.piece, case.judgement.ruling)
        return made_pieces(self.context, question, self.indexes)
