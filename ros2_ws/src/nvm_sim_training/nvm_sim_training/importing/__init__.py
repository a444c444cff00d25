"""Other people's files, as our courses and robots."""
