"""What the robots share: the motor loop, the remote, the camera and the disk."""
