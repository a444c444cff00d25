"""A URDF or an MJCF, as a robot's description."""
