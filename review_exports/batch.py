"""One reviewer's share of an export, as every format receives it."""

from earmark.item import Item, Mark
from earmark.recording import Audio
from earmark.span import Span
from earmark.stages.review.forms import Form
from earmark.stages.review.listening import Role
from earmark.transcript import Word
from earmark.value import Value
from earmark.verdict import Verdict, WordCheck


class Excerpt(Value):
    """A stretch to listen to. Its file's second 0 is `span.start_ms` of the recording."""

    audio: Audio
    span: Span
    role: Role
    marks: tuple[Mark, ...]
    """What it is there for. A long mark reaches beyond it, and has an excerpt at each end."""
    words: tuple[Word, ...] = ()
    """Those of the transcript that it overlaps."""

    @property
    def file(self) -> str:
        """Relative to the export's folder."""
        return f"audio/{self.audio.id}-{self.span.start_ms}-{self.span.end_ms}.mp3"


class Card(Value):
    """One item, with all that is needed to judge it."""

    item: Item
    """For word times, its answer holds only the words to check."""
    content_hash: str
    """Of the whole item. A verdict repeats this one, never `item.content_hash`."""
    form: Form
    title: str
    """The recording's."""
    why: str
    """Why it needs a look, as a sentence."""
    excerpts: tuple[Excerpt, ...]
    """The least certain first, and near misses last. None for a recording's entire duration."""
    checks: tuple[WordCheck, ...] = ()
    """The doubtful words, then the sampled ones."""
    earlier: tuple[Verdict, ...] = ()
    """The verdicts that disagree. Only for adjudication, so that other reviews stay blind."""
    language: str = "en"
    transcript: str | None = None
    """The key of the whole `Transcript` among the workspace's results."""

    @property
    def id(self) -> str:
        return self.item.id

    @property
    def listening_ms(self) -> int:
        return sum(excerpt.span.duration_ms for excerpt in self.excerpts)


class Batch(Value):
    id: str
    """The same cards for the same reviewer give the same id."""
    reviewer: str | None = None
    adjudication: bool = False
    cards: tuple[Card, ...]
    """The least certain first."""

    @property
    def excerpts(self) -> list[Excerpt]:
        """One for each audio file."""
        return list({e.file: e for card in self.cards for e in card.excerpts}.values())
