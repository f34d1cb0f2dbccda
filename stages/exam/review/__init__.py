"""What reviewers judge of an exam, and what their verdicts do to it."""
