"""Which stored result is each recording's current draft, per task."""

from earmark.item import Item
from earmark.storage.files import Files
from earmark.value import Value


class Draft(Value):
    """What one task made of one recording."""

    items: tuple[Item, ...] = ()
    reason: str | None = None
    """Why there are no items, or fewer than usual."""
    inputs: dict[str, str] = {}
    """The key of each result that it was made from, by stage."""


class DraftEntry(Value):
    revision: str
    """The recording's, when it was drafted."""
    key: str | None = None
    """Of the stored `Draft`; None if the recording was set aside."""
    items: int = 0
    reason: str | None = None


class DraftIndex(Value):
    """One file per task, so that `status` reads a handful whatever the workspace's size."""

    entries: dict[str, DraftEntry] = {}
    """By recording id."""
    stopped: str | None = None
    """Why the last run ended early, which may have left older drafts in place."""


class Drafts:
    def __init__(self, files: Files) -> None:
        self._files = files

    def index(self, task: str) -> DraftIndex | None:
        """None until the task has been curated."""
        return self._files.load(f"drafts/{task}.json", DraftIndex)

    def update(self, task: str, entries: dict[str, DraftEntry], stopped: str | None) -> None:
        earlier = self.index(task) or DraftIndex()
        index = DraftIndex(entries=earlier.entries | entries, stopped=stopped)
        self._files.save(f"drafts/{task}.json", index)
