"""The one estimator of the trunk's pose, from legs, IMU and depth. Start at `estimator`."""
