"""Whether the charge will last."""

from nvm_control.rounds.round import Round
from nvm_control.safety.notices import CHARGE_STEPS, Grade

_AN_HOUR = 100.0  # Percent that walking takes, if teaching did not take more.
_MARGIN = 1.5  # For waits and detours.
_RESERVE = CHARGE_STEPS[Grade.KEEP_LEVEL] + 5  # Percent. Soon after, it would enter no stairs.


def shortfall(taught: Round, metres: float, battery: float | None) -> str:
    """Why the battery will not do for so many metres of the round, or an empty string."""
    whole = max(taught.charge or 0, _AN_HOUR * taught.seconds / 3600)
    needed = _RESERVE + _MARGIN * whole * metres / max(taught.length, 1e-3)
    if battery is None or battery >= needed:
        return ""
    return f"the battery is at {battery:.0f}%, and {metres:.0f} m need {needed:.0f}%"
