"""Where each kept frame was taken: leg odometry, corrected by depth."""
