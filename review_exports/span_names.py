"""What a card's spans are called, and which labels a reviewer may give a new one."""

from earmark.review_exports.batch import Card
from earmark.stages.context import Context

_ENTITY_TASK = "named_entity_localization"
_NOUNS = {"advertisement_localization": "ad", _ENTITY_TASK: "entity"}


def span_noun(task: str) -> str:
    return _NOUNS.get(task, "span")


def span_labels(context: Context, card: Card) -> tuple[str, ...]:
    """Empty where spans have no label."""
    item = card.item
    in_use = (mark.label for mark in (item.basis if card.form == "seconds" else item.marks))
    offered = _categories(context, item.subject) if item.task == _ENTITY_TASK else []
    return tuple(dict.fromkeys([*offered, *filter(None, in_use)]))


def _categories(context: Context, subject: str | None) -> list[str]:
    """Only the category that is asked for, if one is. A subcategory's marks carry its parent."""
    from earmark.stages.entities.categories import load_categories

    categories = load_categories(context).categories
    asked = [name for name, kind in categories.items() if subject in (name, *kind.subcategories)]
    return asked or list(categories)
