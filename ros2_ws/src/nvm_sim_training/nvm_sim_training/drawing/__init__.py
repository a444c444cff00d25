"""Pictures and videos of a robot on a course."""
