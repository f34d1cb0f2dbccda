import io
from pathlib import Path

import pytest

from earmark.errors import EarmarkError
from earmark.storage.workspace import Workspace


class Breaking(io.BytesIO):
    def read(self, size=-1):
        if self.tell():
            raise OSError("the disk is full")
        return super().read(3)


def test_a_write_that_breaks_off_leaves_the_old_file(workspace):
    workspace.files.write("a/b.txt", b"old")
    with pytest.raises(OSError, match="full"):
        workspace.files.write("a/b.txt", Breaking(b"new and long"))
    assert workspace.files.read("a/b.txt") == b"old"
    assert workspace.files.names("tmp") == []


def test_a_later_format_is_refused(workspace):
    workspace.files.write("workspace.json", b'{"format_version": 99, "new": true}')
    with pytest.raises(EarmarkError, match=r"format 99.*Upgrade"):
        Workspace(workspace.location)


def test_a_damaged_record_is_named(workspace):
    workspace.files.write("recordings/abc.json", b"{")
    with pytest.raises(EarmarkError, match=r"recordings/abc\.json is damaged"):
        workspace.catalogue.all()


@pytest.mark.parametrize("name", ["w", "./w/", "~/w", "{}/w", "file://{}/w"])
def test_a_folder_has_one_location_however_it_is_named(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    files = Workspace(name.format(tmp_path)).files
    assert (files.location, files.is_local) == (str(tmp_path / "w"), True)


def test_a_path_with_wildcards_and_spaces_is_just_a_path(tmp_path):
    workspace = Workspace(tmp_path / "take [2] & more*")
    workspace.files.write("a/b.txt", b"text")
    assert workspace.files.names("a") == ["b.txt"]
    workspace.files.delete("a/b.txt")
    assert not Path(workspace.location, "a/b.txt").exists()
