"""The `nvm` commands that a robot has."""
