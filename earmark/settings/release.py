"""Settings of releases."""

from pydantic import Field

from earmark.settings.section import Section


class ReleaseSettings(Section):
    """What `package`, `mini` and rebuilds write."""

    name: str = Field(default="Earmark benchmark", min_length=1)
    """The title of the dataset card and of the report."""
    links: bool = False
    """Leave the audio of BLAB tasks out. Each recording then needs a public URL."""
    shuffle_imported: bool = False
    """Deal the choices of imported exam questions anew, by blab.seed."""
    embed_audio_mb: float = Field(default=2000, ge=0)
    """A task's Parquet rows hold their audio if it comes to no more than this, and else a path."""
