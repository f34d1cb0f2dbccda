"""How `review report` looks."""

from collections.abc import Sequence

from earmark.cli.console import counted, out, print_table
from earmark.stages.review.report import Remark, ReviewReport

_MOST_LISTED = 20


def print_report(report: ReviewReport) -> None:
    if not (report.tasks or report.exam or report.stale):
        out.print("There are no items to review. Run `earmark curate` first.")
        return
    _print_progress(report)
    _print_findings(report)
    _print_remarks("Flagged as sensitive, and out of every task", report.sensitive)
    _print_remarks("Stale verdicts, kept but not applied", report.stale)
    _print_remarks("Notes", report.notes)


def _print_progress(report: ReviewReport) -> None:
    for name, task in {**report.tasks, **report.exam}.items():
        states = {
            "accepted": task.accepted,
            "corrected": task.corrected,
            "rejected": task.rejected,
            "waiting": task.waiting,
            "disputed": task.disputed,
            "with no need of a verdict": task.not_needed,
        }
        listed = ", ".join(f"{number:,} {state}" for state, number in states.items() if number)
        out.print(f"{name}: {counted(task.items, 'item')}{f': {listed}' if listed else ''}")
    if report.reviewers:
        out.print(
            "Decided by " + ", ".join(f"{who} ({n:,})" for who, n in report.reviewers.items())
        )
    if not report.tasks:
        return
    efforts = {name: task.effort for name, task in report.tasks.items()} | {"All": report.effort}
    out.print()
    print_table(
        ("Task", "Minutes to hear", "Of minutes", "Share"),
        [
            (
                name,
                f"{e.listening_minutes:,.1f}",
                f"{e.recording_minutes:,.1f}",
                _percent(e.percent),
            )
            for name, e in efforts.items()
        ],
    )


def _print_findings(report: ReviewReport) -> None:
    out.print()
    for name, task in {**report.tasks, **report.exam}.items():
        if found := task.agreement:
            alpha = "undefined" if found.alpha is None else f"{found.alpha:.2f}"
            on_answers = (
                "" if found.answer_alpha is None else f", {found.answer_alpha:.2f} on answers"
            )
            out.print(
                f"{name}: reviewers agree on {found.agreed:,} of {counted(found.items, 'item')}. "
                f"Krippendorff's alpha: {alpha} on verdicts{on_answers}."
            )
        for one in task.annotators:
            missed = (
                f"; missed {one.missed:,} ({_percent(one.missed_percent)})" if one.missed else ""
            )
            out.print(
                f"{name}: {one.model}: {one.kept:,} of {one.proposed:,} kept "
                f"({_percent(one.kept_percent)}){missed}."
            )
    if words := report.word_errors:
        out.print(
            f"Word times: {words.percent:.1f}% wrong (95% interval {words.low_percent:.1f}% to "
            f"{words.high_percent:.1f}%), from {words.sampled_wrong:,} of {words.sampled:,} random "
            f"words. Of {words.doubtful:,} doubtful ones, {words.doubtful_wrong:,} were wrong."
        )


def _print_remarks(heading: str, remarks: Sequence[Remark]) -> None:
    if remarks:
        out.print(f"\n{heading}: {len(remarks):,}", style="yellow")
    for remark in remarks[:_MOST_LISTED]:
        said = ", ".join(filter(None, [remark.reviewer, remark.decision, remark.note]))
        line = f"{remark.item}{f' ({remark.title})' if remark.title else ''}: {said}"
        # A note comes from another machine, and must not steer this terminal.
        out.print("  " + "".join(c if c.isprintable() else " " for c in line))
    if len(remarks) > _MOST_LISTED:
        out.print(f"  and {len(remarks) - _MOST_LISTED:,} more, which --json lists")


def _percent(percent: float | None) -> str:
    return "n/a" if percent is None else f"{percent:.1f}%"
