"""Rewards, terrains and memories by name, from the entry points of every installed package.

An entry point gives one thing under its own name, or a dictionary of several under theirs.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import entry_points
from typing import Any

from nvm_perception.errors import InputError


class Registry(Mapping[str, Any]):
    """It imports nothing until it is first read."""

    def __init__(self, group: str, noun: str) -> None:
        self.group, self._noun = group, noun

    def named(self, name: str) -> Any:
        if name not in self:
            raise InputError(f"there is no {self._noun} {name!r:.60} (valid: {', '.join(self)})")
        return self[name]

    def __getitem__(self, name: str) -> Any:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    @cached_property
    def _entries(self) -> dict[str, Any]:
        entries, origins = dict[str, Any](), dict[str, str]()
        # Sorted, so that two machines with the same packages agree on the order.
        for point in sorted(entry_points(group=self.group), key=lambda point: point.name):
            try:
                loaded = point.load()
            except (ImportError, AttributeError) as error:
                raise InputError(
                    f"the {self._noun} {point.name} = {point.value} does not load: {error}"
                ) from None
            for name, one in (loaded if isinstance(loaded, dict) else {point.name: loaded}).items():
                if entries.get(name, one) is not one:
                    raise InputError(
                        f"both {origins[name]} and {point.value} give the {self._noun} {name!r}"
                    )
                entries[name], origins[name] = one, point.value
        return entries


REWARDS = Registry("nvm.rewards", "reward")
TERRAINS = Registry("nvm.terrains", "terrain")
MEMORIES = Registry("nvm.memories", "memory")
