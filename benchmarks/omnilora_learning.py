"""Whether OmniLoRA teaches a small text model a rule, measured on items that it did not train on.

A caller mentions a thing, and its kind decides which of four desks takes the call. No prompt states
that rule. The test split shares neither things nor sentences with the training split. All of it is
model-written, and has no audio.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from earmark.api import score
from earmark.exam import QUESTION, TASK, ExamItem, Question, Translation
from earmark.item import Choice, ChoiceAnswer
from earmark.recording import Credit
from earmark.stages.context import Context
from earmark.stages.experiments.evaluate import Candidate, evaluate
from earmark.stages.experiments.finetune import finetune
from earmark.stages.experiments.setting import Setting
from earmark.stages.experiments.tuning import Tuning
from earmark.stages.release.exam_writer import add_exam
from earmark.stages.release.folder import building
from earmark.stages.release.manifest import ReleasedExamItem
from earmark.stages.release.writer import Omissions, ReleaseWriter
from earmark.storage.workspace import Workspace

WORDINGS = {
    "en": ("Which desk takes this call?", ("North", "South", "East", "West")),
    "de": ("Welcher Schalter nimmt den Anruf an?", ("Nord", "Süd", "Ost", "West")),
    "es": ("¿Qué mesa atiende esta llamada?", ("Norte", "Sur", "Este", "Oeste")),
    "ja": ("どの窓口が対応しますか？", ("北", "南", "東", "西")),
    "ms": ("Meja mana menerima panggilan ini?", ("Utara", "Selatan", "Timur", "Barat")),
    "zh": ("哪个柜台接这个电话？", ("北", "南", "东", "西")),
}
# For each split: its sentences, and the things of each desk.
SPLITS = {
    "train": (
        ("I am calling about the {}.", "Can you help with my {}?", "The {} arrived today."),
        (
            "dog horse rabbit goat parrot sheep mouse duck",
            "bread soup cheese cake rice salad pizza butter",
            "car truck bus bicycle tractor van boat train",
            "shirt coat hat dress scarf sock jacket skirt",
        ),
    ),
    "test": (
        ("We need to talk about that {}.",),
        (
            "cat cow pig donkey goose lion monkey frog",
            "pasta honey pie sandwich yogurt sausage pancake stew",
            "taxi motorcycle tram scooter ferry jeep ambulance helicopter",
            "sweater glove blouse boot vest belt hoodie jumper",
        ),
    ),
}
TUNING = Tuning(inputs=("transcript",), epochs=4, learning_rate=5e-4, accumulation=1)


def items() -> Iterator[ReleasedExamItem]:
    (text, desks), credit = WORDINGS["en"], Credit(title="Model-written", licence="CC0-1.0")
    choices = tuple(Choice(id=desk, text=desk) for desk in desks)
    translations = tuple(
        Translation(language=code, question=asked, choices=offered)
        for code, (asked, offered) in WORDINGS.items()
        if code != "en"
    )
    for split, (sentences, things) in SPLITS.items():
        for desk, listed in zip(desks, things, strict=True):
            for said in (frame.format(thing) for thing in listed.split() for frame in sentences):
                question = Question(
                    id=said,
                    text=text,
                    answer=ChoiceAnswer(choices=choices, correct=desk),
                    credit=credit,
                    split=split,
                    transcript=said,
                )
                item = ExamItem(question=question, translations=translations)
                yield ReleasedExamItem(item=item, parts={QUESTION: "draft"})


def report(name: str, context: Context, release: Path, model: str) -> None:
    setting, out = Setting(inputs=TUNING.inputs, answer_by="number"), release.with_name("run.json")
    evaluate(context, release, TASK, Candidate(model, max_tokens=1), setting, out)
    each = {code: score(release, TASK, out, languages=[code]).value for code in WORDINGS}
    found = score(release, TASK, out)
    print(f"{name}: {found.value:.1f}% {found.interval} of {found.items}, ", end="")
    print(f"{found.unreadable} unreadable. By language: {each}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as scratch:
        context = Context(Workspace(Path(scratch, "workspace")))
        with building(release := Path(scratch, "release"), replace=False) as folder:
            writer = ReleaseWriter(folder)
            add_exam(writer, items(), Omissions(), lambda _: b"")
            writer.finish()
        report("Before", context, release, model)
        started = time.perf_counter()
        record = finetune(context, release, model, TUNING, tuned := Path(scratch, "tuned"))
        print(f"{record.questions} questions in {time.perf_counter() - started:.0f} s, ", end="")
        print(f"loss by epoch {record.losses}", flush=True)
        report("After", context, release, str(tuned))


if __name__ == "__main__":
    main()
