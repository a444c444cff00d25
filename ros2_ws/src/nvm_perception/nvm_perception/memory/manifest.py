"""The description that each file of a policy carries, and its migration from older formats."""

from typing import Any

FORMAT = 4
METADATA_KEY = "nvm"

_ABSENT = {
    "robot": "a1",
    "command_limits": [[0.0, -0.8, 0.0], [0.6, 0.8, 0.0]],
    **dict.fromkeys(("heights", "envelope", "catch_speed")),
}


def migrated(description: dict[str, Any]) -> dict[str, Any]:
    """Of any format up to `FORMAT`, with every key of that one."""
    if description["format"] >= 3:  # Format 4 differs in its odometry's inputs alone.
        return description | {"format": FORMAT}
    second = description["format"] == 2
    trained = description.get("run", {}).get("student", {}).get("config", {})
    return description | {
        **{key: description.get(key) or value for key, value in _ABSENT.items()},
        "format": FORMAT,
        "vision": {"keep": "distance"} | description["vision"],
        "corrects_poses": second,
        "starts_in_place": second,
        "any_pitch": bool(trained.get("pitched_share", second)),
    }
