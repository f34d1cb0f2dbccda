"""Reads Label Studio's JSON export into verdicts."""

from collections.abc import Iterator
from datetime import UTC, datetime

from pydantic import JsonValue, TypeAdapter, ValidationError

from earmark.errors import EarmarkError, explain
from earmark.review_exports.label_studio.annotations import verdict_of
from earmark.review_exports.label_studio.exported import Account, Annotation, Task
from earmark.review_exports.label_studio.origin import FORMAT_VERSION
from earmark.verdict import Verdict, VerdictFile

_ROWS = TypeAdapter(list[dict[str, JsonValue]])
_MOST_PROBLEMS_SHOWN = 20
_UNDATED = datetime.min.replace(tzinfo=UTC)


def read_label_studio(data: bytes, name: str) -> VerdictFile:
    """Skipped tasks and unsubmitted drafts give no verdict. Any fault refuses the whole file."""
    try:
        rows = _ROWS.validate_json(data)
    except ValidationError as error:
        raise EarmarkError(f"{name} is not a Label Studio export: {explain(error)}.") from None
    tasks, problems = [], []
    for number, row in enumerate(rows, start=1):
        place = f"task {row.get('id', number)}"
        try:
            tasks.append((place, _task(row)))
        except EarmarkError as fault:
            problems.append(f"{place}: {fault}")
    is_shared = len({a.account for _, task in tasks for a in _standing(task)}) > 1
    verdicts: list[Verdict] = []
    for place, task in tasks:
        try:
            verdicts += _verdicts(task, is_shared)
        except EarmarkError as fault:
            problems.append(f"{place} ({task.data.origin.item.id}): {fault}")
    exports = {task.data.origin.export for _, task in tasks}
    if problems:
        lines = [f"  {problem}." for problem in problems[:_MOST_PROBLEMS_SHOWN]]
        if len(problems) > len(lines):
            lines.append(f"  and {len(problems) - len(lines):,} more")
        head = f"Nothing was imported from {name}. Mend this in Label Studio, and export again:"
        raise EarmarkError("\n".join([head, *lines]))
    return VerdictFile(
        export=exports.pop() if len(exports) == 1 else None, verdicts=tuple(verdicts)
    )


def _task(row: dict[str, JsonValue]) -> Task:
    match row:
        case {"data": {"earmark": {"format_version": int(version)}}} if version > FORMAT_VERSION:
            raise EarmarkError("a later Earmark wrote it. Upgrade Earmark")
        case {"data": {"earmark": _}}:
            try:
                return Task.model_validate(row)
            except ValidationError as error:
                raise EarmarkError(f"it is damaged ({explain(error)})") from None
        case {"earmark": _}:
            raise EarmarkError("it was exported as JSON-MIN, which drops regions' ids. Choose JSON")
    raise EarmarkError("it is not one of Earmark's. If a storage was synced, delete those tasks")


def _standing(task: Task) -> list[Annotation]:
    """Each account's latest submitted annotation."""
    submitted = (annotation for annotation in task.annotations if not annotation.was_cancelled)
    in_order = sorted(submitted, key=lambda annotation: annotation.updated_at or _UNDATED)
    return list({annotation.account: annotation for annotation in in_order}.values())


def _verdicts(task: Task, is_shared: bool) -> Iterator[Verdict]:
    origin, annotations = task.data.origin, _standing(task)
    if origin.reviewer and len(annotations) > 1:
        raise EarmarkError(
            f"it was exported for {origin.reviewer}, but {len(annotations)} accounts annotated it. "
            "Delete the others' annotations"
        )
    for annotation in annotations:
        yield verdict_of(
            origin, annotation, origin.reviewer or _name(annotation.account, is_shared)
        )


def _name(account: Account, is_shared: bool) -> str | None:
    """A lone account that is only a number stays unnamed, so that import can be told its name."""
    return account.email or (f"Label Studio user {account.id}" if is_shared else None)
