"""A task's labelling config."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from earmark.review_exports.label_studio.origin import NEAR_MISS
from earmark.stages.review.forms import Form

_INSTRUCTIONS: dict[Form, str] = {
    "spans": "Move, delete or draw regions until they are right. Relabel a near miss that is real.",
    "words": "Move each word's edges to where it is said. Correct its text under Regions.",
    "count": "Correct the count. If several counts are valid, give the highest too.",
    "seconds": "Correct the number of seconds.",
    "choice": "Pick the right choice.",
}


def labelling_config(form: Form, labels: Sequence[str], has_audio: bool) -> str:
    """`labels` are those of the regions that a reviewer may draw."""
    view = Element("View")

    def control(tag: str, name: str, title: str | None = None, **attributes: str) -> Element:
        if title:
            SubElement(view, "Header", value=title, size="5")
        target = "audio" if has_audio else "question"
        return SubElement(view, tag, attributes, name=name, toName=target)

    SubElement(view, "Text", name="about", value="$about")
    heading = SubElement(view, "View", style="font-size: 1.2em; font-weight: 600")
    SubElement(heading, "Text", name="question", value="$question")
    SubElement(view, "Header", value=_INSTRUCTIONS[form], size="5")
    if labels:
        regions = control("Labels", "regions")
        for label in labels:
            SubElement(regions, "Label", value=label)
        SubElement(regions, "Label", value=NEAR_MISS, background="#9da3b0")
    if has_audio:
        SubElement(view, "Audio", name="audio", value="$audio", sync="clip", hotkey="space")
    if form == "words":
        # In the list of regions, which otherwise does not say which word a region is.
        listed = {"perRegion": "true", "displayMode": "region-list"}
        control("TextArea", "word", None, editable="true", maxSubmissions="1", rows="1", **listed)
    if has_audio:
        SubElement(
            view,
            "Paragraphs",
            name="transcript",
            value="$transcript",
            audioUrl="$audio",
            sync="clip",
            layout="dialogue",
        )

    if form in ("count", "seconds"):
        title = "Speakers" if form == "count" else "Seconds"
        control("Number", "number", title, min="0", step="1", required="true")
    if form == "count":
        control("Number", "up_to", "Up to", min="0", step="1")
    if form == "choice":
        control("Choices", "choice", value="$choices", choice="single-radio", required="true")

    verdict = control(
        "Choices", "verdict", "Verdict", choice="single-radio", showInline="true", required="true"
    )
    # Left alone they get digits, and a count typed beside its field would reject or flag the item.
    SubElement(verdict, "Choice", value="accept", hotkey="a", hint="With your corrections")
    SubElement(verdict, "Choice", value="reject", hotkey="r", hint="The whole item")
    flags = control("Choices", "flags", choice="single", showInline="true")
    SubElement(
        flags, "Choice", value="sensitive", hotkey="s", hint="The recording leaves every task"
    )
    SubElement(flags, "Choice", value="not sensitive", hotkey="n", hint="Lifts your earlier flag")
    for name, title in (("new_question", "A better question"), ("note", "Note")):
        control("TextArea", name, placeholder=title, editable="true", maxSubmissions="1", rows="1")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"
