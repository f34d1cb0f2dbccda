"""The workspace: audio, results and drafts, in a folder or behind any fsspec URL."""
