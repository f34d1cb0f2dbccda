"""Crawling as a part of a flow."""

from collections.abc import Callable, Sequence
from functools import partial

from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from earmark.stages.blab.task import BlabTask
from earmark.stages.context import Context
from earmark.stages.markdown import table, text
from earmark.stages.sources.refresh import StepReport, crawl_searches
from earmark.stages.sources.youtube.api import KEY_VARIABLE, has_key
from earmark.stages.sources.youtube.configured import configured_searches

_MOST_LISTED = 100


def crawl_for(context: Context, tasks: Sequence[BlabTask]) -> StepReport | None:
    """Runs these tasks' searches, if they have any. Whatever happens, curating can follow."""
    searches = configured_searches(context.settings.crawl, [t.name for t in tasks])
    if not searches:
        return None
    if not has_key():
        unkeyed = f"earmark.toml has searches, but {KEY_VARIABLE} is not set."
        return source_step("crawl", lambda: StepReport("Crawl: not run.", warnings=(unkeyed,)))
    return source_step("crawl", partial(crawl_searches, context, searches))


def source_step(name: str, work: Callable[[], StepReport]) -> StepReport:
    """One node of the flow's graph, with a log and an artifact."""
    return _step.with_options(name=name, task_run_name=name)(name, work)


@task(cache_policy=NO_CACHE, persist_result=False)
def _step(name: str, work: Callable[[], StepReport]) -> StepReport:
    report, log = work(), get_run_logger()
    log.info(report.headline)
    for warning in report.warnings:
        log.warning(warning)
    parts = [text(report.headline), *(f"**{text(warning)}**" for warning in report.warnings)]
    if rows := [(refusal.source, refusal.reason) for refusal in report.left_out]:
        parts.append(table(("Source", "Reason"), rows[:_MOST_LISTED]))
    create_markdown_artifact("\n\n".join(parts), key=f"{name}-summary")
    return report
