"""What a bag says of a round that was repeated in it: the last that `nvm_round` published."""

import base64
import json
from typing import Any

import numpy as np

from nvm_control.rounds.plan import LEGEND, Plan
from nvm_control.rounds.status import told
from nvm_perception.bags.bag import Bag, decode
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, pose_of

_PARTS = (
    *(topics.ROUND_ACCOUNT, topics.ROUND_PLACES, topics.ROUND_MAP),
    *(topics.ROUND_TAUGHT, topics.ROUND_WALKED),
)
_FARTHEST = 1e5  # m


def round_account(bag: Bag) -> dict[str, Any] | None:
    """The follower's report with its `lines`, and a `plan` as a data URL; None without a round."""
    parts = {name: part for name in bag.topics for part in _PARTS if name.endswith(part)}
    if set(parts.values()) != set(_PARTS):
        return None
    last = {parts[record.topic]: record for record in bag.records() if record.topic in parts}
    try:
        account, places, walls, taught, walked = (decode(last[part]) for part in _PARTS)
        account, places = (json.loads(text.data) for text in (account, places))
        json.dumps(account, allow_nan=False)
        cloud = np.frombuffer(walls.data, "<f4").reshape(walls.width, walls.point_step // 4)
        spots = np.reshape([place["at"] for place in places], (-1, 3))
        plan = Plan(_sound(cloud[:, :3]), _points(taught), _sound(spots))
        plan.add_path(_points(walked))
        key = " ".join(f"{number}: {place['name']}." for number, place in enumerate(places, 1))
        picture = f"data:image/png;base64,{base64.b64encode(plan.png()).decode()}"
        return account | {"lines": told(account), "legend": f"{LEGEND} {key}", "plan": picture}
    except (InputError, ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
        return {"lines": ["The round's messages in this bag are damaged."]}


def _sound(points: Array) -> Array:
    return points[(np.abs(points) < _FARTHEST).all(1)]


def _points(path: Message) -> Array:
    return _sound(np.reshape([pose_of(stamped.pose)[:3] for stamped in path.poses], (-1, 3)))
