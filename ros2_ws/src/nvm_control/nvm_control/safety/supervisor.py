"""The safety state machine of one robot. `docs/safety.md` draws it.

It reads no clock: every call is given the time, in seconds on any clock that never jumps.
"""

import math
from dataclasses import replace

import numpy as np

from nvm_control.robot.drive import Drive, limit_effort
from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import RobotSpec
from nvm_control.safety import checks
from nvm_control.safety.checks import Reading
from nvm_control.safety.descent import Descent
from nvm_control.safety.halt import Halt
from nvm_control.safety.modes import DAMPING, LIMP, POLICY_MODES, SOFT_MODES, Mode, MotorCommand
from nvm_control.safety.notices import Grade, Notice, WorstNotice, battery_notice, heat_notice
from nvm_control.safety.postures import Rest, folded_in_place, over_the_feet
from nvm_control.safety.target_watch import LATE, STALL_TIME, TargetWatch
from nvm_perception.geometry import Array

STATE_TIMEOUT, READY_TIMEOUT, REMOTE_TIMEOUT = 0.06, 0.5, 3.0  # s. The last is the vendor's.
STAND_UP_TIME, LIE_DOWN_TIME = 3.0, 2.5  # s
NO_REMOTE = "the remote is off or flat"

_UNEVEN = "it is on stairs or among gaps"
_BLEND_TIME = 0.2  # s to change gains at a handover.
_GATHER_TIME = 1.0  # s of standing up in which the feet go back to their footholds.
_RAMP_TIMES = {Mode.STANDING_UP: STAND_UP_TIME, Mode.LYING_DOWN: LIE_DOWN_TIME}
_SINK_TIME = 1.0  # s of damping before anything else may follow.
_MAX_TRACKING_ERROR, _TRACKING_TIME = 0.45, 0.5  # rad, for this many seconds on end.
_GETAWAY_TIME = 10.0  # s of walking, from ground that only seemed level, before it tries again.
_LEVEL_TILT, _LEVEL_TIME = 10.0, 1.0  # Degrees, and s within them: level, to a policy with no map.


class Supervisor:
    def __init__(
        self, drive: Drive, policy_id: str, robot: RobotSpec, dry_run: bool = False
    ) -> None:
        """In a dry run the modes change as usual, and no motor is ever stiff."""
        self.mode = Mode.LIMP
        self.fault = ""  # Why it damps.
        self.halted = ""  # Why it ended a walk by itself, until it is asked to walk again.
        self.stays_up = ""  # Why it gave up lying down. Asked again there, it lies down anyway.
        self.needs_standby = False  # Whether the policy has failed, and a `Standby` is to halt.
        self.is_ending = False  # Since `wind_down`.
        self.needs_remote = True  # Whether it walks only while the remote is on.
        self.sticks_taken = False  # A person has steered by them since the last request to walk.
        self.reading: Reading | None = None
        self._worst = WorstNotice()
        self._level: bool | None = None  # Of the ground under it, if the policy has a height map.
        self._remote_at = self._tilted_at = self._rest_due = -math.inf
        self._drive, self._robot, self._dry_run = drive, robot, dry_run
        self._watch = TargetWatch(policy_id)
        self._may_drop = True  # It may have been standing when we started.
        self._rest: Rest | None = None
        self._descent: Descent | None = None
        self._halt: Halt | None = None  # While its mode is `halting`.
        self._read_at = self._ready_at = self._standby_at = self._entered = -math.inf
        self._covered_at = self._resumed_at = -math.inf
        self._tracked_at = np.zeros(12)
        self._start = self._goal = self._sent = LIMP

    @property
    def notice(self) -> Notice:
        return self._worst.notice

    @property
    def keeps_level(self) -> bool:
        """For `Guard.level_keeper`, which alone can see stairs and gaps coming."""
        return self.notice.grade >= Grade.KEEP_LEVEL

    @property
    def is_balancing(self) -> bool:
        return bool(self._halt and self._halt.is_balancing)

    @property
    def is_down(self) -> bool:
        """Whether the motors hold nothing up."""
        return self.mode in SOFT_MODES or self._dry_run

    def hears_remote(self, now: float) -> bool:
        return now - self._remote_at <= REMOTE_TIMEOUT

    def warning(self, now: float) -> str:
        """What a person should see to, while nothing has failed."""
        return self.notice.explain() or self._missing_remote(now)

    def on_reading(self, reading: Reading, now: float) -> None:
        self.reading, self._read_at = reading, now
        if reading.remote_on:
            self._remote_at = now
        self._worst.update(self._notices(reading, now), now, self.mode not in SOFT_MODES)
        if self._level is None and checks.tilt_degrees(reading.state)[0] > _LEVEL_TILT:
            self._tilted_at = now
        if (
            self._may_drop
            and self.mode not in POLICY_MODES
            and checks.is_folded(reading.state, self._robot)
        ):
            self._may_drop = False
        if self._halt:
            self._halt.watch(reading.state, now)
        if self._descent:
            self._descent.watch(reading.state, now - self._entered)
        if self.mode not in SOFT_MODES:
            self.trip(checks.fault(reading) or checks.dropped_motor(reading), now)
        elif self._rest and (
            self.mode == Mode.DAMPING
            or self._rest.is_left(reading.state.orientation[0], now - self._entered)
        ):
            self._rest = None

    def on_ready(self, policy_id: str, now: float) -> None:
        """The policy has fresh depth."""
        if self._watch.is_own(policy_id, now):
            self._ready_at = now

    def on_targets(
        self,
        targets: Array,
        policy_id: str,
        now: float,
        age: float = 0.0,
        source: str = "",
        halt: str = "",
        level: bool | None = None,
    ) -> bool:
        """Returns whether the motors follow these (12,) targets.

        `age` is the time since the state that they answer was read. `source` names the process
        that made them, and `halt` is its reason for ending the walk, if it has one. `level`
        is its `Controller.level`.
        """
        if self.mode not in POLICY_MODES or not self._watch.admits(policy_id, source, age, now):
            return False
        if halt and now - self._resumed_at > STALL_TIME:  # Else it has yet to hear of the new walk.
            blind = now - self._ready_at > READY_TIMEOUT and not self.halted
            self.halt(halt, now)
            assert self._halt
            self._halt.has_map = blind or (self._halt.has_map and halt == self.halted)
        if not np.isfinite(targets).all():
            self._give_up("the joint targets hold a NaN", now)
        # What the standby has answered since is newer than a late answer.
        obeyed = not self.needs_standby and (age <= LATE or now - self._covered_at > LATE)
        if obeyed:
            self._follow(targets, level)
        return obeyed

    def on_standby_targets(self, targets: Array, now: float, level: bool | None = None) -> None:
        """Targets that halt the robot, or that carry its stride through a stall."""
        if self.mode in POLICY_MODES and np.isfinite(targets).all():
            self._standby_at = self._covered_at = now
            self._follow(targets, level)

    def stranger(self, now: float) -> str:
        """A sentence that names a policy, or a second node, that is heard and not obeyed."""
        return self._watch.stranger(now)

    def halt(self, cause: str, now: float) -> None:
        """End a walk and stand, unless `cause` is empty. The first cause is kept."""
        if cause and self.mode in POLICY_MODES and not self.halted:
            self.halted = cause
            self._end_walk(now)

    def trip(self, cause: str, now: float) -> None:
        """Latch damping, unless `cause` is empty. The first cause is kept."""
        if cause and not self.fault:
            self.fault = cause
            self._enter(Mode.DAMPING, DAMPING, now)

    def wind_down(self, now: float) -> None:
        """Halt and lie down for good, where it can. Go on cycling until it `is_down`."""
        if not (self.is_ending or self.is_down or self.stays_up):
            self.lie_down(now)
        self.is_ending = True

    # A person's four requests. Each returns why it is refused, or an empty string.

    def stand(self, now: float) -> str:
        if self.mode in POLICY_MODES:
            self._end_walk(now).lies_down = False
            return ""
        is_rising_again = self._descent and self._descent.given_up  # Standing up would fold first.
        if self.mode in (Mode.STANDING_UP, Mode.STAND) or is_rising_again:
            return ""
        if self.fault:
            return f"damping since a fault: {self.fault}. Call a1/lie_down to clear it"
        if refusal := self._still_sinking(now) or self._stale_state(now) or self._must_rest():
            return refusal
        assert self.reading
        if refusal := checks.unfit_to_stand(self.reading, self._robot):
            return refusal
        if self.mode in SOFT_MODES or self._sent is LIMP:
            self._sent = replace(self._sent, targets=self._measured_pose())
        stance = self._rest.stance if self._rest else np.array(self._drive.stand_pose)
        self._enter(Mode.STANDING_UP, self._holding(stance), now)
        return ""

    def walk(self, now: float) -> str:
        if self.mode not in (Mode.STAND, *POLICY_MODES):
            return f"the robot must stand first, and its mode is {self.mode.value}"
        if self.mode == Mode.HALTING and self.halted and not self.is_balancing:
            return f"the robot is still halting: {self.halted}"
        if refusal := self._missing_remote(now):
            return f"{refusal}: switch it on, or launch with require_remote:=false"
        if now - self._ready_at > READY_TIMEOUT:
            return self.stranger(now) or "the policy is not ready: it has no fresh depth"
        if self.mode == Mode.STAND or self.needs_standby:
            was_misled = bool(self.stays_up) and self._level is not False
            self._rest_due = now + _GETAWAY_TIME * was_misled
            self._enter(Mode.WALK, self._sent, now)
            self._watch.start(now)
        elif self.halted:
            self._resumed_at = now
        self._halt = None
        self.mode, self.halted, self.stays_up, self.sticks_taken = Mode.WALK, "", "", False
        return ""

    def lie_down(self, now: float) -> str:
        if self.mode in POLICY_MODES:
            halt = self._end_walk(now)
            halt.lies_down, halt.insisted = True, bool(self.stays_up)
        elif self.mode in (Mode.STANDING_UP, Mode.STAND):
            folded = self._rest.folded if self._rest else np.array(self._robot.lying_pose)
            is_wary = self._rest and self.mode == Mode.STAND and not self.stays_up
            stance = self._goal
            self._enter(Mode.LYING_DOWN, self._holding(folded), now)
            if is_wary:
                way = self._start, stance, self._goal, LIE_DOWN_TIME
                self._descent = Descent(*way, self._robot, on_floor=self._level is True)
                if self._level is False:
                    self._descent.refuse(_UNEVEN)
        elif self.mode == Mode.DAMPING:
            if refusal := self._still_sinking(now):
                return refusal
            self.fault = ""
            self._enter(Mode.LIMP, LIMP, now)
        return ""

    def stop(self, now: float) -> str:
        if self.mode != Mode.DAMPING:
            self._enter(Mode.DAMPING, DAMPING, now)
        return ""

    def assume_standing(self, now: float) -> None:
        """For a simulated robot that starts on its feet."""
        self._sent = self._holding(np.array(self._drive.stand_pose))
        self._enter(Mode.STAND, self._sent, now)

    def command(self, now: float) -> MotorCommand:
        """What the motors get now. Call it every cycle: the watchdogs run here."""
        if self.mode not in SOFT_MODES:
            self.trip(self._stale_state(now) or self._lagging(now), now)
            self._watch_targets(now)
            self._advance(now)
            self._heed_notice(now)
        self._sent = self._ramp(now - self._entered)
        if self._dry_run:
            return DAMPING if self._may_drop else LIMP
        return self._limited(self._sent)

    def _ramp(self, elapsed: float) -> MotorCommand:
        if self.mode in SOFT_MODES:
            return DAMPING if self._may_drop else self._goal
        if self.mode == Mode.STANDING_UP and self._rest:
            gathered = self._start.towards(self._holding(self._rest.folded), elapsed / _GATHER_TIME)
            rising = (elapsed - _GATHER_TIME) / (STAND_UP_TIME - _GATHER_TIME)
            return over_the_feet(gathered, self._goal, rising, self._robot)
        if self._descent:
            return self._descent.command(elapsed)
        if self.mode == Mode.LYING_DOWN and self._rest:
            return over_the_feet(self._start, self._goal, elapsed / LIE_DOWN_TIME, self._robot)
        return self._start.towards(self._goal, elapsed / _RAMP_TIMES.get(self.mode, _BLEND_TIME))

    def _enter(self, mode: Mode, goal: MotorCommand, now: float) -> None:
        self.mode, self._start, self._goal, self._entered = mode, self._sent, goal, now
        self._tracked_at[:], self.needs_standby = now, False
        self._descent, self._halt, self.stays_up = None, None, ""

    def _end_walk(self, now: float) -> Halt:
        self.mode, self._halt = Mode.HALTING, self._halt or Halt(now)
        return self._halt

    def _follow(self, targets: Array, level: bool | None) -> None:
        assert self.reading
        self._level = level
        limited = self._drive.limit(targets, self._goal.targets, self.reading.state, self._robot)
        self._goal = MotorCommand(limited[0], self._drive.kp, self._drive.kd)

    def _notices(self, reading: Reading, now: float) -> list[Notice]:
        causes = ["the bridge is ending"] * self.is_ending
        if self.mode == Mode.WALK and self._missing_remote(now):
            causes.append(NO_REMOTE)
        graded = heat_notice(reading, self._robot), battery_notice(reading)
        return [*graded, *(Notice(Grade.REST, cause) for cause in causes)]

    def _must_rest(self) -> str:
        return self.notice.cause if self.notice.grade >= Grade.REST else ""

    def _missing_remote(self, now: float) -> str:
        return NO_REMOTE if self.needs_remote and not self.hears_remote(now) else ""

    def _heed_notice(self, now: float) -> None:
        """The policy keeps to level ground by itself. One without a map cannot, so it rests."""
        grade, cause = self.notice
        if grade == Grade.DAMP:
            self.trip(cause, now)
        elif grade >= (Grade.KEEP_LEVEL if self._level is None else Grade.REST):
            if self.mode == Mode.WALK and self._is_on_level_ground(now) and now >= self._rest_due:
                self.halt(cause, now)
                self.lie_down(now)
            elif self.mode == Mode.STAND and grade == Grade.REST and not self.stays_up:
                self.lie_down(now)

    def _is_on_level_ground(self, now: float) -> bool:
        if self._level is not None:
            return self._level
        return now - max(self._tilted_at, self._entered) >= _LEVEL_TIME

    def _watch_targets(self, now: float) -> None:
        if self.needs_standby:
            if self._halt and now - self._standby_at > STALL_TIME:
                self._halt.cut_short()  # Nobody can finish the stride: hold the legs still.
        elif self.mode in POLICY_MODES and (cause := self._watch.failure(now)):
            self._give_up(cause, now)

    def _give_up(self, cause: str, now: float) -> None:
        if not self.needs_standby:
            self._end_walk(now).has_map |= not self.halted
            self.halt(cause, now)
            self.needs_standby, self._standby_at = True, now

    def _advance(self, now: float) -> None:
        elapsed = now - self._entered
        if self.mode == Mode.STANDING_UP and elapsed >= STAND_UP_TIME:
            self._enter(Mode.STAND, self._goal, now)
        elif (descent := self._descent) and not descent.has_ended(elapsed):
            return
        elif descent and descent.given_up:
            self._enter(Mode.STAND, descent.stance, now)
            self.stays_up = descent.given_up
        elif self.mode == Mode.LYING_DOWN and elapsed >= LIE_DOWN_TIME:
            self._enter(Mode.LIMP, LIMP, now)
        elif (halt := self._halt) and halt.is_over(now):
            is_sound, rests = not self.halted, halt.lies_down or bool(self._must_rest())
            halt.is_balancing = halt.must_balance(self._level, is_sound)
            self.stays_up = _UNEVEN * (halt.is_balancing and rests)
            if not halt.is_balancing:
                self._hold_stance(halt, now)

    def _hold_stance(self, halt: Halt, now: float) -> None:
        """The feet stay where the policy put them, which may be on stones, and keep their loads."""
        pose, share = self._measured_pose(), self._sent.kp / self._robot.stand_kp
        stance = pose + share * (self._sent.targets - pose)
        self._rest = Rest(stance, folded_in_place(stance, self._robot))
        self._enter(Mode.STAND, self._holding(stance), now)
        if halt.lies_down:
            self.stays_up = _UNEVEN * halt.insisted
            self.lie_down(now)

    def _limited(self, command: MotorCommand) -> MotorCommand:
        """Torque and power are bounded against the newest state, in every stiff mode."""
        if command.kp == 0:
            return command
        assert self.reading
        kp, kd, state = command.kp, command.kd, self.reading.state
        return MotorCommand(limit_effort(command.targets, kp, kd, state, self._robot)[0], kp, kd)

    def _holding(self, pose: Array) -> MotorCommand:
        return MotorCommand(pose, self._robot.stand_kp, self._robot.stand_kd)

    def _measured_pose(self) -> Array:
        assert self.reading
        return self.reading.state.joint_pos[0].clip(
            self._robot.joint_lower, self._robot.joint_upper
        )

    def _still_sinking(self, now: float) -> str:
        sinking = self.mode == Mode.DAMPING and now - self._entered < _SINK_TIME
        return "the robot is still sinking: ask again in a second" if sinking else ""

    def _stale_state(self, now: float) -> str:
        if self.reading is None:
            return "no state has arrived from the robot yet"
        return "the robot's state has stopped" if now - self._read_at > STATE_TIMEOUT else ""

    def _lagging(self, now: float) -> str:
        """A joint that stays far from its target is blocked, miswired or driven by someone else."""
        assert self.reading
        error = np.abs(self._sent.targets - self.reading.state.joint_pos[0])
        bound = _MAX_TRACKING_ERROR * self._robot.stand_kp / max(self._sent.kp, self._drive.kp)
        self._tracked_at[(error <= bound) | (self._dry_run or self._sent is LIMP)] = now
        if now - self._tracked_at.min() <= _TRACKING_TIME:
            return ""
        joint = JOINT_NAMES[self._tracked_at.argmin()]
        return f"{joint} ignores its target: is it blocked, or the built-in controller still on?"
