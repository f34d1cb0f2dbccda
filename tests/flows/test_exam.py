import pytest

from earmark.flows.deployments import deployments
from earmark.flows.launch import run_exam
from tests.support.exams import import_rows, row

pytestmark = pytest.mark.usefixtures("prefect_server")


def test_a_missing_model_stops_its_part_only_and_names_the_fix(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_TRANSLATION__MODEL", "./absent")
    pets = row("pets", question="What barks?", choices=["A dog", "A seal"], answer="A dog")
    import_rows(workspace, tmp_path / "q.json", row(), pets, allow_missing_audio=True)
    shares = {}
    summary = run_exam(workspace, lambda step, item, share: shares.update({(step, item): share}))
    assert set(summary.stopped) == {"de", "es", "ja", "ms", "zh"}
    assert "translation.model" in summary.stopped["de"]
    assert (summary.status.parts["images"].made, summary.status.parts["images"].waiting) == (1, 1)
    assert "images.model" in summary.notes[0]
    assert shares["illustrate", "exam"] == 1


def test_it_has_a_deployment(workspace):
    assert ("curate-exam", "default") in {(d.flow_name, d.name) for d in deployments(workspace)}
