"""`review export`, `review import` and `review report`."""

import typer

app = typer.Typer()
