"""The BLAB tasks, one module each."""
