"""The trunk's pose over time, and its correction by depth."""
