"""Training for the field suite: thousands of robots as tensors, on a CPU or a GPU."""
