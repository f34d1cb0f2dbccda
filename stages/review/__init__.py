"""What verdicts mean for items: policy, corrections and statistics."""
