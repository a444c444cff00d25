"""What the emulator can be asked to get wrong, and what a person can do to it."""

import math
from dataclasses import dataclass, fields

from nvm_control.hardware.remote import KEYS
from nvm_control.robot.joints import JOINT_NAMES, LEGS
from nvm_perception.errors import InputError


@dataclass(frozen=True)
class Faults:
    no_state: bool = False
    bad_checksum: bool = False
    wrong_length: bool = False
    packet_loss: float = 0.0  # Share of the states.
    nan: bool = False
    xyzw: bool = False  # The quaternion comes in the wrong order.
    hot_motor: str = ""  # A joint's name, like the next.
    dropped_motor: str = ""
    overheat: float = 10.0  # °C by which the hot motor is over the robot's `max_temperature`.
    swap_legs: str = ""  # Two legs, as in FR+FL.
    built_in_controller: bool = False  # It holds the legs folded, whatever is sent.
    push: float = 0.0  # rad/s of roll
    no_depth: bool = False
    blank_depth: bool = False
    frozen_depth: bool = False
    upside_down: bool = False  # The camera is turned over.
    camera_pitch: float = 0.0  # Degrees farther down than the mount says.
    clock_offset: float = 0.0  # s that the camera's clock is ahead.
    no_remote: bool = False  # It is off, or flat.
    keys: str = ""  # Held on the remote, as in L2+A.
    stick: float = 0.0  # The left stick, forwards.
    move_leg: str = ""  # A hand swings this leg outwards and unfolds its knee.
    # Only a Go2 has these.
    battery: float = 63.0  # Percent
    rival: bool = False  # Another program commands the motors.
    lost_motor: str = ""  # This joint's motor stops answering.
    no_switcher: bool = False  # Nothing answers for the built-in controller.
    busy: float = 0.0  # This many releases, and then as many restores, are answered "busy".
    stays_standing: bool = False  # The built-in controller does not lie down when asked.


_CHOICES = {
    "hot_motor": (JOINT_NAMES, (1,)),
    "dropped_motor": (JOINT_NAMES, (1,)),
    "lost_motor": (JOINT_NAMES, (1,)),
    "swap_legs": (LEGS, (2,)),
    "move_leg": (LEGS, (1,)),
    "keys": (KEYS, (1, 2, 3)),
}
_KINDS = {field.name: field.type for field in fields(Faults)}


def _value(name: str, text: str) -> object:
    if name not in _KINDS:
        raise InputError(f"there is no fault {name!r} (valid: {', '.join(_KINDS)})")
    if _KINDS[name] is bool:
        if text:
            raise InputError(f"the fault {name} takes no value")
        return True
    if name in _CHOICES:
        (valid, counts), parts = _CHOICES[name], text.split("+")
        if (
            len(set(parts)) != len(parts)
            or len(parts) not in counts
            or not set(parts) <= set(valid)
        ):
            raise InputError(f"{name} needs {counts[0]} of {', '.join(valid)}, joined by +")
        return text
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"{name} needs a number, as in {name}=0.2")


def parse_faults(text: str) -> Faults:
    """From words such as "no_depth camera_pitch=7"."""
    pairs = (word.partition("=") for word in text.split())
    return Faults(**{name: _value(name, value) for name, _, value in pairs})  # type: ignore[arg-type]
