"""A round's messages as parts of the page. They are in the frame `round`, which a pose places."""

import json
from typing import Any

import numpy as np

from nvm_control.view.cells import Cells, encoded
from nvm_perception.errors import InputError, printable
from nvm_perception.geometry import Array, level_change
from nvm_perception.ros import topics
from nvm_perception.ros.messages import Message, points_of, vector_of

_MOST_PLACES, _MOST_WALL_POINTS = 200, 100_000
_ABOVE_GROUND = 0.03  # m
_WALL = (96, 110, 128)


def places_in(text: str) -> dict[str, Array]:
    """By name, each (3,) place of `nvm/round/places`."""
    try:
        places = {str(one["name"]): np.array(one["at"], float)[:3] for one in json.loads(text)}
        if all(at.shape == (3,) and np.isfinite(at).all() for at in places.values()):
            return dict(list(places.items())[:_MOST_PLACES])
    except (ValueError, TypeError, KeyError, IndexError, OverflowError, RecursionError):
        pass
    raise InputError("the round's places cannot be read")


def places_part(places: Message) -> dict[str, Any]:
    listed = [
        {"name": name, "text": printable(name[:80]), "at": at.tolist()}
        for name, at in places_in(places.data).items()
    ]
    return {"places": listed}


def path_part(path: Message) -> dict[str, Any]:
    points = np.zeros((len(path.poses), 4))  # Of no time, so that all is drawn.
    points[:, :3] = np.reshape([vector_of(one.pose.position) for one in path.poses], (-1, 3))
    return {"points": encoded(points + np.array([0, 0, _ABOVE_GROUND, 0]), "<f4")}


def storeys_part(cloud: Message) -> dict[str, Any]:
    points = points_of(cloud, "xyz")
    points = points[:: len(points) // _MOST_WALL_POINTS + 1]
    walls = Cells(0.0, points, np.zeros(len(points)), np.tile(_WALL, (len(points), 1)))
    return {"cells": walls.packed()}


def placing_part(in_round: Array, in_odom: Array) -> dict[str, Any]:
    """From the trunk's (7,) poses at one time."""
    return {"pose": level_change(in_round, in_odom).round(4).tolist()}


# By topic: the part's name, and how it is made.
ROUND_PARTS = {
    topics.ROUND_TAUGHT: ("taught", path_part),
    topics.ROUND_WALKED: ("walked", path_part),
    topics.ROUND_MAP: ("storeys", storeys_part),
    topics.ROUND_PLACES: ("places", places_part),
}
