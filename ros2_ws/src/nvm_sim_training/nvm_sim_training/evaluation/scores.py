"""The benchmark's two rates, with their 95% intervals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nvm_perception.geometry import Array
from nvm_sim_training.evaluation.episodes import LOAD_BINS, Outcomes

_Z = 1.96


@dataclass(frozen=True)
class Score:
    traversing: float  # Percent, like the next three.
    traversing_interval: tuple[float, float]
    success: float
    success_interval: tuple[float, float]
    episodes: int
    falls: int
    torque_p99: float  # N·m, over all joints and steps.
    joint_speed_p99: float  # rad/s
    failures: dict[str, int] = field(default_factory=dict)  # Episodes by cause, commonest first.
    # A student's worst error of `pilot.pose`, in nine of ten episodes that went 1 m with no fall.
    height_error_p90: float | None = None  # m
    position_error_p90: float | None = None  # Percent of the way walked


def _percent(share: float) -> float:
    return round(100 * float(np.clip(share, 0, 1)), 1)


def wilson(share: float, count: int) -> tuple[float, float]:
    """Unlike the normal interval, it stays honest at 0% and 100%."""
    centre = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * np.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return _percent(centre - half), _percent(centre + half)


def _p99(counts: Array) -> float:
    return round(float(LOAD_BINS[1:][np.searchsorted(counts.cumsum(), 0.99 * counts.sum())]), 1)


def _pose_errors(batches: Sequence[Outcomes]) -> dict[str, Any]:
    found = [b.pose_errors[~b.fell] for b in batches if b.pose_errors is not None]
    height, position, way = np.vstack([np.empty((0, 3)), *found]).T
    if not (walked := way > 1).any():
        return {}
    errors = height[walked], 100 * position[walked] / way[walked]
    height, share = np.percentile(errors, 90, 1, method="inverted_cdf").tolist()
    return {"height_error_p90": round(height, 3), "position_error_p90": round(share, 2)}


def score(batches: Sequence[Outcomes]) -> Score:
    traversed = np.concatenate([batch.traversed for batch in batches])
    count, mean, success = len(traversed), traversed.mean(), (traversed >= 1).mean()
    half = _Z * traversed.std(ddof=1) / np.sqrt(count) if count > 1 else 1.0
    torques, speeds = np.sum([batch.loads for batch in batches], 0)
    causes = Counter(record.cause for batch in batches for record in batch.records if record.cause)
    return Score(
        traversing=_percent(mean),
        traversing_interval=(_percent(mean - half), _percent(mean + half)),
        success=_percent(success),
        success_interval=wilson(success, count),
        episodes=count,
        falls=int(sum(batch.fell.sum() for batch in batches)),
        torque_p99=_p99(torques),
        joint_speed_p99=_p99(speeds),
        failures=dict(causes.most_common()),
        **_pose_errors(batches),
    )
