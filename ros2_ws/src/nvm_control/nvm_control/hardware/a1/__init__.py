"""The A1's UDP protocol."""
