"""What the nodes were started with. It is published once, so that any recording carries it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from nvm_perception.camera import Mount
from nvm_perception.errors import InputError
from nvm_perception.files.user_files import check_keys, check_number

SETUP_TOPIC = "nvm/setup"  # A latched std_msgs/String.
_FORMAT = 1


def _triple(values: Any, name: str, bound: float, unit: str) -> tuple[float, float, float]:
    x, y, z = (check_number(value, name, bound, unit) for value in values)
    return x, y, z


@dataclass(frozen=True)
class SetupNote:
    policy: str  # Its id.
    robot: str
    mount: Mount  # The one in use: the calibration's, or else the policy's own.

    def __str__(self) -> str:
        return json.dumps({"format": _FORMAT, **asdict(self)})

    @classmethod
    def parse(cls, text: str) -> "SetupNote":
        try:
            content = json.loads(text)
            check_keys(content, ("format", "policy", "robot", "mount"), version=_FORMAT)
            position = _triple(content["mount"]["position"], "position", 1, "metres")
            angles = _triple(content["mount"]["rpy_degrees"], "rpy_degrees", 180, "degrees")
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"{SETUP_TOPIC} cannot be read: {error}") from None
        return cls(str(content["policy"]), str(content["robot"]), Mount(position, angles))
