"""From predictions to a sheet of judged items, which `score` and `results` both add up."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from earmark.exam import ENGLISH
from earmark.exam import TASK as EXAM
from earmark.stages.scoring.defaults import DURATION_TOLERANCE_S
from earmark.stages.scoring.joining import join
from earmark.stages.scoring.judging import Judged, judge
from earmark.stages.scoring.key import Asked
from earmark.stages.scoring.predictions import Predictions, name_of, read_predictions

Sheet = Sequence[tuple[Asked, Judged]]


class Attempt:
    """One set of predictions, joined to a key."""

    def __init__(
        self,
        key: Sequence[Asked],
        task: str,
        predictions: Predictions,
        languages: Collection[str] = (),
    ) -> None:
        """A prediction that shows no language is in the one of `languages`, or in English."""
        self._key, self._task, self.name = key, task, name_of(predictions)
        usual_language = next(iter(languages)) if len(languages) == 1 else ENGLISH
        self.joined = join(key, read_predictions(predictions), task, self.name, usual_language)

    def sheet(
        self,
        splits: Collection[str],
        languages: Collection[str],
        tolerance_s: int = DURATION_TOLERANCE_S,
    ) -> Sheet:
        """Every item, answered or not. Of the exam, those in these splits and languages."""
        return [
            (asked, judge(self.joined.answers.get(place), asked.truth, tolerance_s))
            for place, asked in enumerate(self._key)
            if self._task != EXAM or (asked.split in splits and asked.language in languages)
        ]


def unit_notes(judged: Iterable[Judged], name: str) -> Iterator[str]:
    if count := sum(each.is_in_ms for each in judged):
        yield (
            f"Times in {name} seem to be in milliseconds, and were scored as written. "
            f"Convert them, and score again. Items: {count:,}."
        )
