"""Sheets that a real spreadsheet program has opened and saved."""

import shutil
import subprocess

import openpyxl
import pytest

from earmark.item import NumberAnswer, RangeAnswer
from earmark.span import Span
from tests.support.reviewing import (
    ADS,
    EVENTS,
    LEVELS,
    SPEAKERS,
    WORDS,
    Desk,
    count_item,
    item_of,
    levels,
    mark,
)

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")

QUESTION = "-Where are the ads, señor?"
TYPED = {ADS: "1:12,0 - 1:13,95\n0,4 - 1,15", SPEAKERS: "2 to 3", EVENTS: "12,6", LEVELS: "c"}
# Separator, quote, UTF-8, first line, column formats, language; then whether to guess at dates.
GERMAN_CSV = "Text - txt - csv (StarCalc):{},34,76,1,,1031,false,true"


@pytest.fixture
def desk(workspace, tmp_path):
    desk = Desk(workspace, tmp_path)
    show = desk.add("show", title="=1+1")
    desk.ads(show, question=QUESTION)
    desk.draft(count_item(show.audio))
    desk.draft(item_of(EVENTS, show.audio, NumberAnswer(value=6), evidence=(mark(10, 16),)))
    desk.draft(item_of(LEVELS, show.audio, levels(1), evidence=(mark(20, 24),)))
    desk.words()
    return desk


def filled_workbook(desk):
    book = openpyxl.load_workbook(desk.export("xlsx")[0].path)
    header, *rows = book.active
    for cells in ({h.value: cell for h, cell in zip(header, row, strict=True)} for row in rows):
        cells["new_answer"].value = TYPED.get(cells["task"].value)
        cells["verdict"].value = "Edit" if cells["new_answer"].value else "Accept"
    book.save(path := desk.fresh(".xlsx"))
    return path


def filled_csv(desk):
    rows = [row | {"new_answer": TYPED.get(row["task"], "")} for row in desk.rows()]
    return desk.table([r | {"verdict": "edit" if r["new_answer"] else "accept"} for r in rows])


def resaved(path, form):
    out, profile = path.parent / "resaved", (path.parent / "profile").as_uri()
    reading = [f"--infilter={GERMAN_CSV.format(ord(','))}"] if path.suffix == ".csv" else []
    office = ["soffice", f"-env:UserInstallation={profile}", "--headless", *reading]
    subprocess.run([*office, "--convert-to", form, "--outdir", out, path], check=True, timeout=300)
    [saved] = out.iterdir()
    return saved


@pytest.mark.parametrize(
    ("filled", "form"),
    [(filled_workbook, f"csv:{GERMAN_CSV.format(ord(';'))}"), (filled_csv, "xlsx")],
)
def test_every_kind_of_answer_comes_back_as_it_was_typed(desk, filled, form):
    sheet = filled(desk)
    assert desk.take(resaved(sheet, form)).new == 5
    assert desk.take(sheet).repeated
    release = desk.release()
    items = {task: next(iter(release.items(task))).item for task in (*TYPED, WORDS)}
    ads = [Span.from_seconds(0.4, 1.15), Span.from_seconds(72, 73.95)]
    assert (items[ADS].question, [m.span for m in items[ADS].marks]) == (QUESTION, ads)
    assert [items[task].answer for task in (SPEAKERS, EVENTS, LEVELS)] == [
        RangeAnswer(low=2, high=3),
        NumberAnswer(value=13),
        levels(3),
    ]
