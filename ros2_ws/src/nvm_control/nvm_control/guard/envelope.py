"""What a policy can cross, as its manifest says and `nvm envelope` measures."""

from dataclasses import dataclass, fields
from typing import Any

from nvm_perception.errors import InputError


@dataclass(frozen=True)
class Envelope:
    """In metres. The guard allows for its own errors of measurement on top of these."""

    step: float  # The highest single step, up or down.
    gap: float  # The widest.
    rise: float  # The highest step of a flight,
    tread: float  # and the shortest tread of a flight that steep.
    slope_degrees: float

    def __post_init__(self) -> None:
        for field in fields(self):
            value, most = getattr(self, field.name), 45 if field.name == "slope_degrees" else 1
            if not (isinstance(value, int | float) and 0 <= value <= most):
                raise InputError(f"the envelope's {field.name} must be from 0 to {most}")

    @classmethod
    def of(cls, values: dict[str, Any] | None) -> "Envelope":
        """From a manifest. One without a rise is from before envelopes were measured."""
        if not values:
            return PAPER_TERRAINS
        return cls(**values) if "rise" in values else BUILDINGS


# For policies that were not measured: what the paper's terrains teach, and the default recipe.
PAPER_TERRAINS = Envelope(step=0.17, gap=0.35, rise=0.16, tread=0.3, slope_degrees=15)
BUILDINGS = Envelope(step=0.25, gap=0.35, rise=0.19, tread=0.26, slope_degrees=20)
