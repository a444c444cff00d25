"""The Go2 behind unitree_ros2: its messages, its health, and taking it over from its controller."""
