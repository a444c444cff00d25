"""The learned memory: its frames, and its exported network."""
