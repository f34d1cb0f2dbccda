"""A run's summary, as Prefect's UI shows it."""

from earmark.stages.curation import RunSummary
from earmark.stages.markdown import table, text

_MOST_LISTED = 100


def summary_markdown(summary: RunSummary) -> str:
    counts = [
        (task.task, task.items, task.recordings, len(task.without_items), len(task.set_aside))
        for task in summary.tasks
    ]
    parts = [
        "# Summary",
        table(("Task", "Items", "Recordings", "Without items", "Set aside"), counts),
    ]
    parts += [f"**{text(t.task)} stopped.** {text(t.stopped)}" for t in summary.tasks if t.stopped]
    parts += [text(f"{task.task}: {task.report}") for task in summary.tasks if task.report]
    if summary.usage.requests:
        parts.append(f"LLM use: {summary.usage}.")
    if summary.review:
        parts.append(text(summary.review))
    reasons = [
        (task.task, refusal.source, refusal.reason)
        for task in summary.tasks
        for refusal in (*task.set_aside, *task.without_items)
    ]
    if reasons:
        parts += [
            "## Recordings without items",
            table(("Task", "Source", "Reason"), reasons[:_MOST_LISTED]),
        ]
    if len(reasons) > _MOST_LISTED:
        parts.append(f"And {len(reasons) - _MOST_LISTED} more, which `earmark status` counts.")
    return "\n\n".join(parts)
