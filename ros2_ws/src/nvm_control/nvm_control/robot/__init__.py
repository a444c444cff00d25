"""The robots: their figures, kinematics and sensor readings."""
