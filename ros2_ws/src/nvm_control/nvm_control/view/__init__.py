"""The live page. Nothing here imports rclpy."""
