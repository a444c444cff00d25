"""What a training run can be told, and the names that it may use."""
