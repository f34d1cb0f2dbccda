"""`crawl` and `rebuild`."""

import typer

app = typer.Typer()
