"""Finding the twelve joints of the legs under the names that descriptions and drivers give them."""

import re
from functools import lru_cache

from nvm_control.robot.joints import JOINT_NAMES
from nvm_perception.errors import InputError

_LEGS = {
    "FR": "fr|rf|(front|fore)_?right|right_?(front|fore)",
    "FL": "fl|lf|(front|fore)_?left|left_?(front|fore)",
    "RR": "rr|rh|hr|br|rb|(rear|back|hind)_?right|right_?(rear|back|hind)",
    "RL": "rl|lr|lh|hl|bl|lb|(rear|back|hind)_?left|left_?(rear|back|hind)",
}
_PARTS = {
    "hip": "hip|haa|hx|hip_?(x|aa|roll|abduction)|abad|abduction|0",
    "thigh": "thigh|tight|upper(_leg)?|hfe|hy|hip_?(y|fe|pitch|flexion)|1",
    "calf": "calf|knee|lower(_leg)?|kfe|kn|shank|2",
}
_NAMES = {
    f"{leg}_{part}_joint": re.compile(f"(.*_)?({sides})_?({parts})(_joint|_motor)?")
    for leg, sides in _LEGS.items()
    for part, parts in _PARTS.items()
}


def _ours(name: str) -> str | None:
    words = re.sub(r"\W+", "_", name[-100:].lower())
    return next((ours for ours, pattern in _NAMES.items() if pattern.fullmatch(words)), None)


@lru_cache(maxsize=16)
def joint_order(names: tuple[str, ...]) -> tuple[int, ...]:
    """Where each of `JOINT_NAMES` is among `names`. Other joints are passed over."""
    meanings = [_ours(name) for name in names]
    if missing := [ours for ours in JOINT_NAMES if ours not in meanings]:
        unknown = [name for name, ours in zip(names, meanings, strict=True) if ours is None]
        others = f" (and have {', '.join(unknown[:12]):.400})" if unknown else ""
        lacking = "the legs' joints" if len(missing) == 12 else ", ".join(missing)
        raise InputError(f"the joint states lack {lacking}{others}")
    for ours in JOINT_NAMES:
        if meanings.count(ours) > 1 and names.count(ours) != 1:
            raise InputError(f"{meanings.count(ours)} of the joints could be {ours}")
    return tuple(names.index(n) if n in names else meanings.index(n) for n in JOINT_NAMES)
