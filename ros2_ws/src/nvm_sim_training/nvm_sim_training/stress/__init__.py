"""Whole robots under the troubles of a real day."""
