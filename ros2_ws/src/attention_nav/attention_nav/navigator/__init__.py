"""The agent on a walking robot: from images and a goal to velocity commands."""
