"""Topics, message contents and discovery. Nothing here imports rclpy."""
