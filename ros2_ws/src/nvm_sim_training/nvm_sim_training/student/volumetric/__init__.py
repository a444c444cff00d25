"""The paper's memory and NaiveCNN, as memories of the field trainer."""
