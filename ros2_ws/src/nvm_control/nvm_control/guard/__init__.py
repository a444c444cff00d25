"""What the robot refuses to walk into or off."""
