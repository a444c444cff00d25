"""What the robot's messages hold. Nothing here imports rclpy."""
