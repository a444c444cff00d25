"""Rounds: a walk that is taught once, and then repeated."""
