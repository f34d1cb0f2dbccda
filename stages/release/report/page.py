"""report.html: one file with no script, which fetches nothing."""

from base64 import b64encode
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from earmark.stages.audit.audit import audit
from earmark.stages.release.reader import Release
from earmark.stages.release.report import tables
from earmark.stages.release.report.background import Background
from earmark.stages.release.report.charts import charts_of
from earmark.stages.release.selection import SET_ASIDE
from earmark.stages.release.summary import TaskSummary

_JINJA = Environment(
    loader=PackageLoader("earmark.stages.release.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def report_page(
    name: str, release: Release, summaries: Mapping[str, TaskSummary], background: Background | None
) -> str:
    """`background` is None for a release that was cut from another."""
    png = background.divergence_png if background else None
    return _JINJA.get_template("report.html.j2").render(
        name=name,
        manifest=release.manifest,
        summaries=summaries,
        background=background,
        losses={task: _losses(release, task, background) for task in summaries},
        plot=b64encode(png).decode() if png else None,
        audit=audit(release.folder),
        shown=tables,
        charts_of=charts_of,
    )


def _losses(release: Release, task: str, background: Background | None) -> list[tuple[str, int]]:
    """The commonest first."""
    losses = dict(release.manifest.tasks[task].left_out)
    if background and (kinds := background.set_aside.get(task)):
        losses.pop(SET_ASIDE, None)
        losses |= {f"{SET_ASIDE}: {kind}": number for kind, number in kinds.items()}
    return sorted(losses.items(), key=lambda loss: (-loss[1], loss[0]))
