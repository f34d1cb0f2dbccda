"""Settings of whatever reads transcripts."""

from typing import Literal

from pydantic import Field

from earmark.settings.section import Section

Provider = Literal["local", "anthropic", "openai"]


class AnnotatorSettings(Section):
    """What reads the transcripts. Keys come from ANTHROPIC_API_KEY or OPENAI_API_KEY only."""

    provider: Provider = "local"
    """One of "local" (small models, no key), "anthropic" and "openai"."""
    model: str = "auto"
    """The provider's model id. "auto" is claude-sonnet-5-6 or gpt-5.4-mini."""
    base_url: str = ""
    """Another endpoint, such as an OpenAI-compatible server at http://localhost:8000/v1."""
    concurrency: int = Field(default=4, ge=1)
    """Requests in flight at once."""
    max_retries: int = Field(default=6, ge=0)
    """Tries after a rate limit, a server error or a timeout."""
    timeout_s: float = Field(default=300, gt=0)
    """How long to wait for one reply."""
    max_output_tokens: int = Field(default=8192, ge=1)
    """The longest reply, reasoning included."""
    token_budget: int = Field(default=0, ge=0)
    """A run sends no more requests once it has used this many tokens; 0 means no limit."""
