from openpyxl import Workbook

from tests.support import youtube_server
from tests.support.commands import earmark
from tests.support.web_server import item, rss, sound
from tests.support.youtube_server import BOT_CHECK, KEY, held

youtube = youtube_server.youtube


def test_a_crawl_says_what_it_took_and_why_it_stopped(workspace, youtube):
    taken = youtube.upload(title="[red]Rivers", paid=True)
    youtube.upload(licence="youtube", paid=True)
    youtube.upload(unplayable=BOT_CHECK, paid=True)
    done = earmark(workspace, "-v", "crawl", "--query", "walk", "--paid-placement", status=1)
    assert held(workspace) == [taken.id]
    assert f"{taken.id}  0:05  [red]Rivers (A walker)" in done.stdout
    assert "Passed over 1: It has the Standard YouTube License" in done.stdout
    assert ("bot check" in done.stderr, KEY in done.stderr) == (True, False)


def test_without_flags_each_tasks_searches_run(workspace, youtube):
    assert "crawl.queries" in earmark(workspace, "crawl", status=2).stderr
    workspace.files.write("earmark.toml", b'[crawl.queries]\nall = "walk"')
    youtube.upload()
    assert "would add 1 recording" in earmark(workspace, "crawl", "--dry-run").stdout
    filters = [call.query.get("videoPaidProductPlacement") for call in youtube.calls("search")]
    assert (sorted(filters, key=bool), held(workspace)) == ([None, "true"], [])


def test_a_workbook_mixes_feeds_and_videos_and_goes_on_after_a_block(workspace, youtube, tmp_path):
    youtube.pages |= {
        "/feed": rss(item("a"), head="<copyright>CC BY-SA 4.0</copyright>"),
        "/a.wav": sound("a"),
    }
    videos = [youtube.upload(), youtube.upload(licence="youtube")]
    videos += [blocked := youtube.upload(unplayable=BOT_CHECK), youtube.upload()]
    book = Workbook()
    for row in [
        ["Our sources"],
        ["URL", "Licence"],
        *([f"youtu.be/{video.id}", "CC BY 3.0"] for video in videos),
        [f"{youtube.url}/feed"],
    ]:
        book.active.append(row)
    book.save(path := tmp_path / "sources.xlsx")

    done = earmark(workspace, "add", path, status=1)
    assert {r.credit.licence for r in workspace.catalogue.all()} == {"CC-BY-3.0", "CC-BY-SA-4.0"}
    assert "Standard YouTube License" in done.stdout
    assert ("bot check" in done.stderr, "2 sources left" in done.stderr) == (True, True)
    blocked.unplayable = None
    assert "Added 2 recordings; 0 updated, 2 unchanged" in earmark(workspace, "add", path).stdout
