"""The adapter of openpyxl for writing a review sheet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from earmark.review_exports.spreadsheets.rows import COLUMNS, HOW_TO

_TO_FILL = ("verdict", "new_answer", "new_question", "sensitive", "note")
_LISTS = {"verdict": '"accept,reject,edit"', "sensitive": '"yes,no"'}
_TEXT_FORMAT = "@"


def save_workbook(rows: Sequence[Sequence[str]], path: Path) -> None:
    book = Workbook()
    _fill(book.active, rows)
    help_sheet = book.create_sheet("How to")
    help_sheet.column_dimensions["A"].width = 130
    for line in HOW_TO:
        help_sheet.append([line])
    book.save(path)


def _fill(sheet: Any, rows: Sequence[Sequence[str]]) -> None:
    sheet.title = "Review"
    wrapped = Alignment(wrap_text=True, vertical="top")
    yellow, link = PatternFill("solid", fgColor="FFF8D6"), Font(color="0563C1", underline="single")
    for number, row in enumerate([list(COLUMNS), *rows], start=1):
        for place, (column, text) in enumerate(zip(COLUMNS, row, strict=True), start=1):
            cell = sheet.cell(number, place, ILLEGAL_CHARACTERS_RE.sub(" ", text) or None)
            # So that "=…" is no formula, and a typed 4-5 no date.
            cell.data_type, cell.number_format = "s" if text else "n", _TEXT_FORMAT
            cell.alignment = wrapped
            if column in _TO_FILL:
                cell.fill = yellow
            if number == 1:
                cell.font = Font(bold=True)
            elif column == "listen" and text:
                cell.hyperlink, cell.font = text, link
    for place, (column, width) in enumerate(COLUMNS.items(), start=1):
        letter = get_column_letter(place)
        sheet.column_dimensions[letter].width = width
        if column in _LISTS:
            choices = DataValidation(type="list", formula1=_LISTS[column], allow_blank=True)
            choices.add(f"{letter}2:{letter}{len(rows) + 1}")
            sheet.add_data_validation(choices)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = sheet.dimensions
