"""What a kill leaves at moments that are too brief for a signal to hit."""

from datetime import date

from earmark.review_exports.outbox import export_new_items
from earmark.stages.release.dated import package_dated, series_folder
from tests.support.reviewing import ADS, Desk, on


def test_an_export_that_was_written_but_not_noted_is_not_sent_again(workspace, tmp_path):
    desk = Desk(workspace, tmp_path)
    desk.ads(desk.add("show"))
    assert export_new_items(desk.context, [ADS]).items == 1
    workspace.files.delete("outbox.json")
    assert export_new_items(desk.context, [ADS]) is None


def test_an_earlier_days_unfinished_release_is_cleared(workspace, tmp_path):
    desk = Desk(workspace, tmp_path)
    desk.say(on(desk.ads(desk.add("show")), "accept"))
    workspace.files.write("releases/.2026-11-01.2.unfinished/audio/half.flac", b"half")
    package_dated(desk.context, date(2026, 12, 1))
    assert [path.name for path in series_folder(desk.context).iterdir()] == ["2026-12-01"]
