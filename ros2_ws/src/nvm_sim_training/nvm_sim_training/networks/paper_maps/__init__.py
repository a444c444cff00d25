"""The paper's network and NaiveCNN, changed to draw the maps that the teacher reads."""
