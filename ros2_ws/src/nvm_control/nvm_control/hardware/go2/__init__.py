"""The Go2's DDS protocol, and the handover from its own controller."""
