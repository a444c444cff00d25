"""The near map: what stands around the robot, from depth by geometry alone."""
