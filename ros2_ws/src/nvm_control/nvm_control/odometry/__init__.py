"""Leg odometry, and how far to trust it."""
