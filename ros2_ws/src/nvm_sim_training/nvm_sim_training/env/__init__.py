"""The training environment: thousands of robots with their commands, sensors and rewards."""
