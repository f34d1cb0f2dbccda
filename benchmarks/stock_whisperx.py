"""WhisperX's own command line, but for its download of NLTK's sentence splitter."""

from importlib import import_module

from whisperx.__main__ import cli

if __name__ == "__main__":
    import_module("earmark.stages.speech.whisperx_align")
    cli()
