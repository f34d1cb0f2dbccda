import pytest

from tests.support.exam_reviewing import PETS, YARD, ExamDesk


@pytest.fixture
def bare(workspace, tmp_path, llm, monkeypatch):
    return ExamDesk(workspace, tmp_path, llm, monkeypatch)


@pytest.fixture
def desk(bare):
    bare.bring(PETS, YARD)
    return bare
