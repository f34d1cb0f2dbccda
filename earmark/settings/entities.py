"""Settings of named entity localization."""

from pydantic import Field

from earmark.settings.section import Section


class EntitySettings(Section):
    """Named entity localization. The categories are in prompts/entity_categories.toml."""

    blab_preset = {"min_spans": 15, "min_minutes": 20}

    min_spans: int = Field(default=1, ge=1)
    """An item about one category or subcategory needs this many mentions of it."""
    min_minutes: float = Field(default=0, ge=0)
    """A shorter recording gives the "All entities" item only."""
    chunk_sentences: int = Field(default=30, ge=1)
    """Sentences that an LLM reads per request."""
    local_model: str = "dslim/bert-base-NER"
    """The local provider's tagger: any token-classification model, by Hub id or folder."""
    local_encoder: str = "sentence-transformers/all-mpnet-base-v2"
    """The sentence encoder that sorts names whose tag several categories share."""
