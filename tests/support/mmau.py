"""Questions for the tests of translation and images."""

import json

from earmark.exam import Question
from earmark.item import Choice, ChoiceAnswer
from earmark.recording import Credit
from tests.support.shared_data import shared


def question_of(text, *choices, correct=0, name="q"):
    answer = ChoiceAnswer(
        choices=[Choice(id=str(i), text=choice) for i, choice in enumerate(choices)],
        correct=str(correct),
    )
    credit = Credit(title="Questions", licence="CC0-1.0")
    return Question(id=name, text=text, answer=answer, credit=credit, split="test")


def mmau_questions():
    """The wording of all 1,000, without repeated choices. The answers are not theirs."""
    rows = json.loads(shared("questions/mmau-test-mini.json").read_text())
    return [
        question_of(
            " ".join(row["question"].split()),
            *dict.fromkeys(" ".join(choice.split()) for choice in row["choices"]),
            name=row["id"],
        )
        for row in rows
    ]
