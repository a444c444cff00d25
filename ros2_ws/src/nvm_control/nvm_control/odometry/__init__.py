"""Leg odometry: each control step's motion, for the pose's estimator."""
