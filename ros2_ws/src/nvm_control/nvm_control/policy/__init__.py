"""From sensor readings to joint targets, with no ROS."""
