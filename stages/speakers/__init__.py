"""Who speaks when, and how many they are."""
