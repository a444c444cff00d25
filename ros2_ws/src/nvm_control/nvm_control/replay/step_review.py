"""The control steps of a replay, checked and plotted a block at a time."""

from dataclasses import dataclass

import numpy as np

from nvm_control.guard.verdict import explain
from nvm_control.policy.controller import Controller
from nvm_control.policy.policy import Policy
from nvm_control.replay import walk_checks
from nvm_control.replay.collision_check import check_collision
from nvm_control.replay.events import Step
from nvm_control.replay.findings import Findings, sentence
from nvm_control.replay.plots import Plots
from nvm_control.replay.state_checks import BLOCK_STEPS, check_states
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.state import RobotState, stacked
from nvm_control.safety.checks import tilt_degrees
from nvm_perception.geometry import Array

_OVERLAP = 50  # Steps of the block before, so that nothing escapes between two.
_LONG_STOP = 1.0  # s


@dataclass(frozen=True)
class _Row:
    step: Step
    pose: Array  # (7,) by the replayed odometry, like the next two
    moved: Array
    speed: float
    targets: Array  # (3, 12) recorded, replayed and compared


class StepReview:
    def __init__(self, policy: Policy, has_torques: bool, findings: Findings, plots: Plots) -> None:
        self.walk_end = 0.0  # s, of the last command to move.
        self._policy, self._has_torques = policy, has_torques
        self._findings, self._plots = findings, plots
        self._rows: list[_Row] = []
        self._reviewed = 0  # Of those rows.
        self._stop: tuple[float, str] = (0.0, "")

    def add(self, step: Step, controller: Controller, targets: Array) -> None:
        odometry = controller.odometry
        motion = odometry.pose[0].copy(), odometry.moved[0], odometry.velocity[0, 0]
        self._rows.append(_Row(step, *motion, targets))
        if any(step.command) or step.leftward:
            self.walk_end = step.time
        if step.tag:
            self._follow_the_tag(step.time, step.tag.guard, step.tag.halt)
        if len(self._rows) - self._reviewed == BLOCK_STEPS:
            self.review()

    def review(self) -> None:
        rows, findings, policy = self._rows, self._findings, self._policy
        if len(rows) == self._reviewed:
            return
        steps, new = [row.step for row in rows], rows[self._reviewed :]
        states, moved = stacked([s.state for s in steps]), np.array([row.moved for row in rows])
        robot, limits = policy.robot, policy.limits
        if check_states(steps, moved, policy.drive, findings, robot, limits, self._has_torques):
            walk_checks.check_falls(steps, states, robot, findings)
            walk_checks.check_latency(steps, findings)
            check_collision(steps, states, moved, robot, findings, self._has_torques)
            if self._has_torques:
                walk_checks.check_lag(steps, states, policy.drive, findings)
                slip = walk_checks.check_slip(steps, states, robot, findings)
                self._plots.add("Sliding of loaded feet (m/s)", "feet", *slip)
        self._plot(new, stacked([row.step.state for row in new]))
        if "fall" in findings:
            self._plots.pin()
        self._rows = rows[-_OVERLAP:]
        self._reviewed = len(self._rows)

    def _follow_the_tag(self, time: float, verdict: str, halt: str) -> None:
        if halt:
            self._findings.note("halt", time, f"The robot was halted: {halt:.300}.")
        if verdict != self._stop[1]:
            self._stop = time, verdict
        if verdict.startswith("stop") and time - self._stop[0] > _LONG_STOP:
            self._findings.note("guard_stop", self._stop[0], sentence(explain(verdict)[:300]), time)

    def _plot(self, rows: list[_Row], states: RobotState) -> None:
        steps, add = [row.step for row in rows], self._plots.add
        times, tags = np.array([step.time for step in steps]), [step.tag for step in steps]
        add("Speed (m/s)", "odometry", times, np.array([row.speed for row in rows]))
        add("Speed (m/s)", "command", times, np.array([step.command[0] for step in steps]))
        add("Speed (m/s)", "followed", times, np.array([t.speed if t else np.nan for t in tags]))
        if any(tags):
            actions = [tag.guard.partition(":")[0] if tag else None for tag in tags]
            levels = [{None: np.nan, "": 0, "stop": 2}.get(action, 1) for action in actions]
            add("Guard (1 trims, 2 stops)", "guard", times, np.array(levels, float))
        add("Tilt (°)", "trunk", times, tilt_degrees(states))
        add("Control latency (ms)", "targets", times, 1000 * np.array([s.latency for s in steps]))
        if self._has_torques:
            add("Largest torque (N·m)", "joints", times, np.abs(states.joint_torque).max(1))
        recorded, replayed, compared = np.swapaxes([row.targets for row in rows], 0, 1)
        curves = {"measured": states.joint_pos, "recorded target": recorded}
        curves |= {"replayed target": replayed, "compared target": compared}
        for joint, name in enumerate(JOINT_NAMES):
            for curve, values in curves.items():
                add(f"{name} (rad)", curve, times, values[:, joint])
        trunks = np.array([row.pose for row in rows])
        self._plots.add_poses(times, trunks, states, self._policy.robot)
