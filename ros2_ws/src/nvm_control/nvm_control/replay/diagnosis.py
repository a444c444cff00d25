"""From a replay's findings to what ended the walk, its likeliest cause, and the rest in order."""

from typing import Any

Finding = dict[str, Any]

_ENDINGS = ("fall", "fault", "halt", "collision", "guard_stop")
_PASSING = {"collision": 1.0, "guard_stop": 3.0}  # No ending, if the walk went on for so many s.
# What can end a walk, the surest first: a fault high in this list brings on those below it.
_CAUSES = (
    *("joint_units", "joint_order", "depth_unit", "camera_upside_down", "motor_off"),
    *("battery_empty", "fault", "late_targets", "state_gap", "camera_mount", "depth_frozen"),
    *("depth_gap", "depth_rate", "depth_latency", "clock_offset", "halt", "yaw_jump", "slip"),
    *("clock_jump", "outside_training", "drop", "collision", "depth_blank", "minimum_range"),
    *("depth_holes", "correction", "torque", "odometry_jump"),
)
_NEVER_CAUSES = ("motor_hot", "battery_low", "command_rate", "command_conflict")
_ALSO_EFFECTS = (
    *("slip", "outside_training", "collision", "correction", "torque", "odometry_jump"),
    *("depth_holes", "depth_blank"),
)
_MISLEAD_THE_GUARD = ("camera_mount", "minimum_range", "depth_holes", "yaw_jump", "collision")
_EXPLAIN_A_STOP = (
    *_CAUSES[: _CAUSES.index("halt")],
    "clock_jump",
    "depth_blank",
    *_MISLEAD_THE_GUARD,
)
_ONLY_AS_A_CAUSE = "drop"  # Gaps and stairs are what the robot is for.
_WINDOW = 3.0  # s before the ending in which a cause must still have been at work.
_STUMBLE = 1.2  # s before a fall in which the robot is falling already.


def _ending(findings: list[Finding], walk_end: float) -> Finding | None:
    """The first fall; or else the last fault or halt; or a collision or a stop that never ended."""
    for kind in _ENDINGS:
        found = [finding for finding in findings if finding["kind"] == kind]
        if kind in _PASSING:
            found = [finding for finding in found if finding["end_s"] > walk_end - _PASSING[kind]]
        if found:
            return found[0 if kind == "fall" else -1]
    return None


def _precedes(finding: Finding, ending: Finding) -> bool:
    stumbling = ending["kind"] == "fall" and finding["kind"] in _ALSO_EFFECTS
    return finding["time_s"] <= ending["time_s"] - _STUMBLE * stumbling


def _may_cause(finding: Finding, ending: Finding) -> bool:
    suspects = {"fall": _CAUSES, "guard_stop": _MISLEAD_THE_GUARD}.get(
        ending["kind"], _EXPLAIN_A_STOP
    )
    if finding["kind"] not in suspects or finding is ending:
        return False
    return _precedes(finding, ending) and finding["end_s"] >= ending["time_s"] - _WINDOW


def _rank(finding: Finding) -> tuple[int, float]:
    order = ("fall", *_CAUSES, "guard_stop", *_NEVER_CAUSES)
    kind = finding["kind"]
    return order.index(kind) if kind in order else len(order), finding["time_s"]


def ranked(findings: list[Finding], walk_end: float) -> list[Finding]:
    """Each gains a `role`: ending, cause, trouble, note (about the bag) or aftermath."""
    ending = _ending(findings, walk_end)
    suspects = [finding for finding in findings if ending and _may_cause(finding, ending)]
    cause = min(suspects, key=_rank, default=None)

    def role(finding: Finding) -> str:
        if finding is ending or finding is cause:
            return "ending" if finding is ending else "cause"
        if finding["kind"] not in (*_CAUSES, *_ENDINGS, *_NEVER_CAUSES):
            return "note"
        fell = ending is not None and ending["kind"] == "fall"
        if ending and fell and not _precedes(finding, ending):
            return "aftermath" if finding["time_s"] < ending["end_s"] + _WINDOW else "trouble"
        return "trouble"

    kept = [f | {"role": role(f)} for f in findings if f is cause or f["kind"] != _ONLY_AS_A_CAUSE]
    roles = ("ending", "cause", "trouble", "note", "aftermath")
    return sorted(kept, key=lambda finding: (roles.index(finding["role"]), _rank(finding)))
