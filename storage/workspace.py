"""A workspace and its format version."""

import os

from pydantic import BaseModel

from earmark.errors import EarmarkError
from earmark.settings import Settings, parse_settings
from earmark.storage.catalogue import Catalogue
from earmark.storage.drafts import Drafts
from earmark.storage.files import Files
from earmark.storage.results import Results

FORMAT_VERSION = 1
SETTINGS_FILE = "earmark.toml"
_MARKER_FILE = "workspace.json"


class _Marker(BaseModel):
    """Tolerates unknown fields, so that a later format's version can still be read."""

    format_version: int


class Workspace:
    """Created on first use."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.files = Files(os.fspath(location))
        self.location = self.files.location
        self.catalogue = Catalogue(self.files)
        self.results = Results(self.files)
        self.drafts = Drafts(self.files)
        self._check_format()

    def settings(self) -> Settings:
        toml = self.files.read(SETTINGS_FILE) or b""
        return parse_settings(toml, f"{self.location}/{SETTINGS_FILE}")

    def _check_format(self) -> None:
        marker = self.files.load(_MARKER_FILE, _Marker)
        if marker is None:
            self.files.save(_MARKER_FILE, _Marker(format_version=FORMAT_VERSION))
        elif marker.format_version > FORMAT_VERSION:
            raise EarmarkError(
                f"{self.location} has workspace format {marker.format_version}, and this Earmark "
                f"reads up to {FORMAT_VERSION}. Upgrade Earmark."
            )
