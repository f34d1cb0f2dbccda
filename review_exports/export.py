"""Sends items out for review, and keeps a record of what was sent."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal

from earmark.errors import EarmarkError, UsageError
from earmark.hashing import digest
from earmark.review_exports.batch import Batch, Card
from earmark.review_exports.cards import WordFinder, card_of
from earmark.review_exports.sharing import Job, share_out
from earmark.review_exports.spreadsheets.export import write_csv, write_xlsx
from earmark.settings.review import ExportFormat
from earmark.stages.review.docket import Case, Docket
from earmark.stages.review.ledger import person
from earmark.stages.review.listening import certainty
from earmark.storage.verdicts import ExportedItem, ExportRecord
from earmark.storage.workspace import Workspace
from earmark.value import Value

Scope = Literal["waiting", "disputed", "all"]

_ENTRY_FILES = {"page": "index.html", "xlsx": "review.xlsx", "csv": "review.csv"}


class Sent(Value):
    id: str
    reviewer: str | None
    path: Path
    """What the reviewer opens."""
    items: int
    listening_minutes: float
    recording_minutes: float
    """The length of the recordings that its items are about."""

    def __str__(self) -> str:
        share = self.listening_minutes / self.recording_minutes
        return (
            f"{self.path} (items: {self.items:,}; {self.listening_minutes:,.1f} minutes to hear, "
            f"{share:.0%} of the recordings' {self.recording_minutes:,.1f})"
        )


@dataclass(frozen=True)
class Plan:
    batches: Sequence[Batch]
    """None is empty."""
    drafts: dict[str, str | None]
    """The key of each item's draft."""
    short_of_reviewers: int
    """Items that need more reviewers than were named."""
    disputed: int
    """Items that were left for an adjudicator."""


def plan_export(
    docket: Docket,
    tasks: Sequence[str] | None = None,
    scope: Scope = "waiting",
    reviewers: Sequence[str] = (),
    overlap: float = 0,
    wanted: Callable[[Case], bool] = lambda case: True,
) -> Plan:
    settings, adjudication = docket.context.settings, scope == "disputed"
    _check_reviewers(reviewers, overlap)
    words = lru_cache(maxsize=1)(lambda key: WordFinder(docket.transcript(key)))
    names = docket.tasks() if tasks is None else tasks
    jobs, drafts, disputed = [], {}, 0
    for recording in docket.recordings:
        for case in (case for task in names for case in docket.cases(task, recording)):
            disputed += scope == "waiting" and case.judgement.state == "disputed"
            if scope in ("all", case.judgement.state) and wanted(case):
                card = card_of(case, words(case.transcript), settings, adjudication)
                done_by = frozenset(person(verdict.reviewer) for verdict in case.verdicts)
                again = Job(card, max(1, case.needed))
                jobs.append(again if scope == "all" else Job(card, case.judgement.missing, done_by))
                drafts[case.item.id] = case.draft
    jobs.sort(key=lambda job: (certainty(job.card.item), job.card.item.id))
    if not reviewers:
        return Plan(
            _batches([(None, [job.card for job in jobs])], adjudication), drafts, 0, disputed
        )
    shares = share_out(jobs, reviewers, overlap, settings.blab.seed)
    short = sum(len(set(map(person, reviewers)) - job.done_by) < job.copies for job in jobs)
    return Plan(_batches(list(shares.items()), adjudication), drafts, short, disputed)


def _check_reviewers(reviewers: Sequence[str], overlap: float) -> None:
    folders = {_folder_name(name) for name in reviewers}
    if "" in folders or len(folders) < len(reviewers):
        raise UsageError("Give each --reviewer a name of their own, with a letter or digit in it.")
    if overlap and len(reviewers) < 2:
        raise UsageError("--overlap needs two or more reviewers. Repeat --reviewer NAME.")


def _folder_name(reviewer: str) -> str:
    return "-".join(re.findall(r"\w+", person(reviewer)))


def _batches(shares: Sequence[tuple[str | None, list[Card]]], adjudication: bool) -> list[Batch]:
    batches = []
    for reviewer, cards in shares:
        shown = [(card.item.id, card.content_hash, card.checks, card.earlier) for card in cards]
        # The letter keeps a spreadsheet from taking it for a number.
        identity = f"x{digest(reviewer, adjudication, shown)[:11]}"
        if cards:
            batches.append(
                Batch(id=identity, reviewer=reviewer, adjudication=adjudication, cards=tuple(cards))
            )
    return batches


def send(docket: Docket, plan: Plan, form: ExportFormat, out: Path, split: bool) -> list[Sent]:
    """With `split`, each reviewer gets a folder inside `out`. Nothing is ever overwritten."""
    out = out.expanduser().resolve()
    folders = [out / _folder_name(b.reviewer or "") if split else out for b in plan.batches]
    for folder in folders:
        _check_free(folder, form)
    sent = []
    for batch, folder in zip(plan.batches, folders, strict=True):
        _write(docket.context.workspace, batch, form, folder)
        docket.store.record_export(_record(batch, form, plan, folder))
        recordings = {card.item.audio for card in batch.cards}
        heard_ms = sum(e.span.duration_ms for card in batch.cards for e in card.excerpts)
        sent.append(
            Sent(
                id=batch.id,
                reviewer=batch.reviewer,
                path=folder / _ENTRY_FILES.get(form, ""),
                items=len(batch.cards),
                listening_minutes=heard_ms / 60_000,
                recording_minutes=sum(audio.duration_ms for audio in recordings) / 60_000,
            )
        )
    return sent


def _check_free(folder: Path, form: ExportFormat) -> None:
    if form in ("xlsx", "csv"):
        taken = folder.is_file() or (folder / _ENTRY_FILES[form]).exists()
    else:
        taken = folder.is_file() or (folder.exists() and any(folder.iterdir()))
    if taken:
        raise EarmarkError(
            f"{folder} is in use, and may hold a reviewer's work. Name a new or empty folder."
        )


def _write(workspace: Workspace, batch: Batch, form: ExportFormat, folder: Path) -> None:
    is_ours = not folder.exists() or not any(folder.iterdir())
    folder.mkdir(parents=True, exist_ok=True)
    whole = False
    try:
        _writer(form)(workspace, batch, folder)
        whole = True
    finally:
        for part in folder.iterdir() if is_ours and not whole else ():
            shutil.rmtree(part) if part.is_dir() else part.unlink()


def _writer(form: ExportFormat) -> Callable[[Workspace, Batch, Path], None]:
    if form == "page":
        from earmark.review_exports.page.export import write_page

        return write_page
    if form == "label-studio":
        from earmark.review_exports.label_studio.export import write_label_studio

        return write_label_studio
    return write_xlsx if form == "xlsx" else write_csv


def _record(batch: Batch, form: ExportFormat, plan: Plan, folder: Path) -> ExportRecord:
    return ExportRecord(
        id=batch.id,
        format=form,
        exported_at=datetime.now(UTC),
        folder=str(folder),
        reviewer=batch.reviewer,
        adjudication=batch.adjudication,
        items={
            card.item.id: ExportedItem(
                content_hash=card.content_hash,
                task=card.item.task,
                recording=card.item.audio.id,
                draft=plan.drafts[card.item.id],
                checks=card.checks,
            )
            for card in batch.cards
        },
    )
