import pytest
import soundfile
from openpyxl import load_workbook
from PIL import Image
from typer.testing import CliRunner

from earmark.cli.main import app
from earmark.errors import UsageError
from earmark.review_exports.outbox import export_new_items
from earmark.review_exports.request import Request, export_for
from tests.support.exam_reviewing import PETS, YARD, read_rows
from tests.support.exams import row
from tests.support.recordings import TALK, add_scripted, curate_plainly


def test_flagged_translations_and_doubtful_images_come_first(bare, monkeypatch):
    illustrating = "earmark.stages.exam.images.illustrating"
    monkeypatch.setenv("EARMARK_IMAGES__CLIP_MODEL", str(bare.folder / "clip"))
    (bare.folder / "clip").mkdir()
    (bare.folder / "clip" / "config.json").write_text("{}")
    monkeypatch.setattr(f"{illustrating}.match_scores", lambda *_: [0.9, 0.7, 0.1])
    bare.mistranslate("yard", ["zwei", "drei", "fünf"])
    bare.bring(PETS, YARD)
    rows = bare.rows()
    assert [name.removeprefix("exam-") for name in rows] == [
        *("de-yard", "image3-pets", "question-pets", "question-yard", "de-pets"),
        *("image2-pets", "image1-pets", "image1-yard", "image2-yard", "image3-yard"),
    ]
    assert rows["exam-de-yard"]["why"].startswith("It failed its checks: choice 3")
    assert "10%" in rows["exam-image3-pets"]["why"]


def test_a_part_or_a_language_can_be_picked(desk):
    def parts(**request):
        return {one["part"] for one in desk.rows(**request).values()}

    assert parts(languages=["de"]) == parts(languages=["German"]) == {"German"}
    assert parts(languages=["en"]) == parts(sections=["questions"]) == {"English question"}
    assert parts(languages=["DE"], sections=["images"]) == {"German", "Image"}
    with pytest.raises(UsageError, match=r"no translation into 'fr'. Choose from: en, de"):
        parts(languages=["fr"])


def test_the_commands_export_import_and_report(desk):
    def run(*arguments):
        done = CliRunner().invoke(app, ["-w", desk.workspace.location, *map(str, arguments)])
        assert done.exit_code == 0, done.output
        return done.output

    out = desk.fresh()
    run("review", "export", "--format", "csv", "--out", out, "--language", "de", "--part", "images")
    plain = desk.table(*({"id": i, "verdict": "accept"} for i in read_rows(out / "review.csv")))
    assert "8 new" in run("review", "import", plain)
    assert "exam de: 2 items: 2 accepted" in run("review", "report")


def test_a_workbook_has_each_text_beside_its_english_and_leads_to_its_files(bare):
    bare.bring(PETS, row("sum", question="=1+1, how many?"))
    [sent] = bare.export("xlsx")
    header, *lines = load_workbook(sent.path).active.iter_rows()
    names = [cell.value for cell in header]
    assert names[names.index("english_question") :][:4] == [
        *("english_question", "question", "english_1", "choice_1")
    ]
    rows = {line[0].value: dict(zip(names, line, strict=True)) for line in lines}
    formula = rows["exam-question-sum"]["question"]
    assert (formula.value, formula.data_type) == ("=1+1, how many?", "s")
    image = rows["exam-image2-pets"]
    assert Image.open(sent.path.parent / image["image"].hyperlink.target).size == (64, 64)
    clip = soundfile.info(sent.path.parent / image["listen"].hyperlink.target)
    assert clip.duration == pytest.approx(2, abs=0.1)


def test_beside_blab_items_the_exam_gets_a_folder_and_label_studio_leaves_it_out(desk):
    with pytest.raises(UsageError, match="not reviewed in Label Studio"):
        desk.export("label-studio")
    add_scripted(desk.workspace, desk.folder, "talk", TALK[:2])
    curate_plainly(desk.workspace, "word_localization")
    blab, exam = desk.export("page")
    assert exam.path == blab.path.parent / "exam" / "index.html"
    assert [sent.items for sent in desk.export(tasks=["exam"])] == [10]
    assert [sent.items for sent in desk.export(tasks=["word_localization"])] == [1]
    done = export_for(desk.context, Request("label-studio"), desk.fresh())
    assert (len(done.sent), done.exam_left_out) == (1, True)


def test_a_run_sends_only_what_no_earlier_run_has(desk):
    assert export_new_items(desk.context, ["exam"]).items == 10
    assert export_new_items(desk.context, ["exam"]) is None
    desk.send_back({"id": "exam-image1-pets", "verdict": "regenerate"})
    desk.curate()
    assert export_new_items(desk.context, ["exam"]).items == 1
