"""The base of each table of earmark.toml."""

from earmark.value import Value


class Section(Value):
    """A field's docstring becomes its comment in the file that `earmark init` writes."""
