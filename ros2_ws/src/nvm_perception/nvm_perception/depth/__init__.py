"""Depth frames: which ones are kept, and what they show of the floor and the legs."""
