"""Seven seconds of an A1's sensors on a staircase, and each released policy's targets on them."""

from pathlib import Path

import numpy as np

from nvm_sim_training.api import CONTROL_PERIOD, RobotState

SAMPLES = Path(__file__).parent / "samples"
# By a shipped policy's id, or by a sample's path.
RELEASED_TARGETS = dict(np.load(SAMPLES / "walk_targets.npz"))


def targets_of(policy):
    walk, pilot, targets = dict(np.load(SAMPLES / "walk.npz")), policy.pilot(), []
    for step, (state, command) in enumerate(zip(walk["states"], walk["commands"], strict=True)):
        now, columns = step * CONTROL_PERIOD, [12, 24, 36, 40, 43]
        pilot.controller.sense(now, RobotState(*np.split(state[None].astype(float), columns, 1)))
        for frame in np.flatnonzero(walk["frame_steps"] == step):
            depth, stamps = walk["depth_mm"][[frame]] / np.float32(1000), walk["stamps"][[frame]]
            pilot.see(np.array([0]), depth, pilot.vision.intrinsics, stamps, now)
        targets.append(pilot.controller.act(command[None].astype(float), now)[0])
        pilot.controller.observer.note_sent(walk["followed"][step])  # The next state's cause.
    return np.array(targets)
