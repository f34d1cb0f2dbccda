"""One image for each choice of an EXAM² question."""
