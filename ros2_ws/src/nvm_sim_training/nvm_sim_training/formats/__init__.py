"""Checkpoints, the migration of older files, and export."""
