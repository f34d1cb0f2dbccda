from datetime import date

from earmark.stages.context import Context
from earmark.stages.release.dated import package_dated
from earmark.stages.release.unchanged import note_release, release_basis, standing_release
from tests.support.recordings import TALK
from tests.support.reviewing import WORDS, Desk, on


def test_a_release_stands_until_anything_that_it_is_made_from_changes(workspace, tmp_path):
    def basis():
        return release_basis(Context(workspace), all_rechecked=True)

    desk = Desk(workspace, tmp_path)
    desk.add("talk", TALK[:3])
    [words] = desk.words()
    context, bases = Context(workspace), [basis()]
    release, _ = package_dated(context, date(2026, 1, 1))
    assert standing_release(context, basis()) is None
    note_release(context, basis(), release)
    assert standing_release(context, basis()) == release

    bases.append(release_basis(context, all_rechecked=False))
    for change in (
        lambda: desk.say(on(words, "accept")),
        lambda: desk.add("more", TALK[:4]),
        desk.words,
        lambda: workspace.files.write("earmark.toml", b"[rebuild]\nunreviewed = false"),
        lambda: workspace.files.write(f"prompts/questions/{WORDS}.format.txt", b"As JSON."),
    ):
        change()
        bases.append(basis())
    assert [standing_release(context, one) for one in bases] == [release] + [None] * 6
    assert len(set(bases)) == len(bases)
    next((release / "audio").iterdir()).unlink()
    assert standing_release(context, bases[0]) is None
