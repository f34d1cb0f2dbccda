"""Loads the translations and images that curation made from a question's present wording."""

from collections.abc import Mapping

from earmark.exam import CAPTION, IMAGES, TRANSCRIPT, Question, Translation
from earmark.stages.context import Context
from earmark.stages.exam.images.illustrating import Pictures
from earmark.stages.exam.review.pieces import Piece, image_pieces
from earmark.storage.exam import PartIndex


def made_pieces(
    context: Context, question: Question, indexes: Mapping[str, PartIndex]
) -> list[Piece]:
    pieces = []
    for part, index in indexes.items():
        entry = index.current(question.id, question.wording_hash)
        if part in (TRANSCRIPT, CAPTION) or entry is None or entry.key is None:
            continue
        if part == IMAGES:
            pieces += image_pieces(question, context.results.load(entry.key, Pictures).pictures)
        else:
            pieces.append(Piece(question, context.results.load(entry.key, Translation)))
    return pieces
