"""Robots in MuJoCo, which judges and emulates. No policy trains here."""
