"""The work, in plain Python. Nothing here knows what schedules it."""
