"""Prompts and question wordings, as files that a workspace can override."""
