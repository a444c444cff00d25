"""A keyboard or a gamepad, read through a window."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

import glfw
import numpy as np

from nvm_perception.geometry import Array

# For forward, turn and leftward: the keys that add, and those that take away.
_KEYS = (
    ((glfw.KEY_W, glfw.KEY_UP), (glfw.KEY_S, glfw.KEY_DOWN)),
    ((glfw.KEY_A, glfw.KEY_LEFT), (glfw.KEY_D, glfw.KEY_RIGHT)),
    ((glfw.KEY_Q,), (glfw.KEY_E,)),
)
_AXES = [glfw.GAMEPAD_AXIS_LEFT_Y, glfw.GAMEPAD_AXIS_RIGHT_X, glfw.GAMEPAD_AXIS_LEFT_X]
_DEAD_ZONE = 0.15
_DEAD_MAN_KEYS = (glfw.KEY_LEFT_SHIFT, glfw.KEY_RIGHT_SHIFT)
_REQUESTS = {  # A key, and a gamepad's button.
    "stand": (glfw.KEY_1, glfw.GAMEPAD_BUTTON_A),
    "walk": (glfw.KEY_2, glfw.GAMEPAD_BUTTON_X),
    "lie_down": (glfw.KEY_3, glfw.GAMEPAD_BUTTON_B),
    "restart": (glfw.KEY_R, glfw.GAMEPAD_BUTTON_START),
}


@dataclass(frozen=True)
class Wish:
    sticks: Array  # (3,) forward, turn and leftward, each from -1 to 1
    armed: bool  # The dead man's key is down.
    requests: frozenset[str]


def from_keys(down: Container[int]) -> Wish:
    def any_of(keys: Sequence[int]) -> bool:
        return any(key in down for key in keys)

    sticks = np.array([any_of(more) - any_of(less) for more, less in _KEYS], float)
    requests = frozenset(name for name, (key, _) in _REQUESTS.items() if key in down)
    return Wish(sticks, any_of(_DEAD_MAN_KEYS), requests)


def from_gamepad(buttons: Sequence[int], axes: Sequence[float]) -> Wish:
    """In GLFW's standard layout, where a stick reads positive to the right and downwards."""
    pushed = -np.array(axes)[_AXES]
    sticks = np.sign(pushed) * ((np.abs(pushed) - _DEAD_ZONE) / (1 - _DEAD_ZONE)).clip(0, 1)
    requests = frozenset(name for name, (_, button) in _REQUESTS.items() if buttons[button])
    return Wish(sticks, bool(buttons[glfw.GAMEPAD_BUTTON_LEFT_BUMPER]), requests)


class Controls:
    """GLFW releases every key when the window loses the focus."""

    def __init__(self, window: Any) -> None:
        self._down, self._tapped = set[int](), set[int]()
        self._asked: frozenset[str] = frozenset()
        glfw.set_key_callback(window, self._on_key)

    def read(self) -> Wish:
        """From one device, so that no key arms another's sticks. A request comes once a press."""
        glfw.poll_events()
        wishes = [from_keys(self._down | self._tapped)]
        self._tapped.clear()
        for number in filter(glfw.joystick_is_gamepad, range(glfw.JOYSTICK_LAST + 1)):
            if state := glfw.get_gamepad_state(number):
                wishes.append(from_gamepad(state.buttons, state.axes))
        wish = max(wishes, key=lambda own: (own.armed, own.sticks.any(), bool(own.requests)))
        fresh, self._asked = wish.requests - self._asked, wish.requests
        return Wish(wish.sticks, wish.armed, fresh)

    def _on_key(self, _window: Any, key: int, _code: int, action: int, _mods: int) -> None:
        if action == glfw.RELEASE:
            self._down.discard(key)
        elif action == glfw.PRESS:
            self._down.add(key)
            self._tapped |= {key} & {own for own, _ in _REQUESTS.values()}
