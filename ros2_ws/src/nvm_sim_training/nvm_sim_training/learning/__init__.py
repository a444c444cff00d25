"""PPO, map learning and behaviour cloning, and the runs that they make."""
