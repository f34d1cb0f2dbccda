"""Writing and reading releases."""
