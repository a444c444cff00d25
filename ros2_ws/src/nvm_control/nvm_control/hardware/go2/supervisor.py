"""The safety state machine, with what a Go2 adds: the handover, other publishers, its health."""

from nvm_control.hardware.go2.handover import RIVAL, Handover
from nvm_control.hardware.go2.link import Go2Link
from nvm_control.robot.drive import Drive
from nvm_control.robot.spec import RobotSpec
from nvm_control.safety import checks
from nvm_control.safety.checks import Reading
from nvm_control.safety.modes import SOFT_MODES, Mode, MotorCommand
from nvm_control.safety.notices import Notice
from nvm_control.safety.supervisor import Supervisor

_LAST_WORD = 0.3  # s of damping before we leave the motors to a rival.


class Go2Supervisor(Supervisor):
    def __init__(
        self, drive: Drive, policy_id: str, robot: RobotSpec, dry_run: bool, link: Go2Link
    ) -> None:
        """In a dry run the robot keeps its own controller, and is only asked for its name."""
        super().__init__(drive, policy_id, robot, dry_run)
        self.link, self.handover = link, Handover(link, robot)
        self._standing_next, self._stiff_at = False, -float("inf")

    def on_reading(self, reading: Reading, now: float) -> None:
        super().on_reading(reading, now)
        self.handover.on_state(reading.state, now)

    def stand(self, now: float) -> str:
        """The first time, this takes the robot over, and it stands up some seconds later."""
        if self.mode not in SOFT_MODES or self.fault:
            return super().stand(now)
        if refusal := self._must_rest():
            return refusal
        if self.link.in_charge and self.link.has_rival(now):
            return RIVAL
        if (self.link.in_charge and not self.handover.busy) or self._dry_run:
            return super().stand(now)
        if refusal := self._stale_state(now):
            return refusal
        assert self.reading
        if refusal := checks.fault(self.reading):
            return refusal
        if not self.handover.busy:
            self.handover.take_over()
        self._standing_next = True
        return ""

    def lie_down(self, now: float) -> str:
        self._standing_next = False
        if self.mode == Mode.LIMP and not self.handover.busy and (refusal := self._not_ours(now)):
            return refusal
        return super().lie_down(now)

    def stop(self, now: float) -> str:
        self._standing_next = False
        if self.handover.busy:
            self.handover.cancel()
        if refusal := self._not_ours(now):
            return refusal
        self.link.in_charge = not self._dry_run
        return super().stop(now)

    def command(self, now: float) -> MotorCommand:
        self.handover.step(now)
        # While the built-in controller runs, the keys and the sticks are meant for it.
        self.link.passes_keys = (
            self.link.in_charge or self.handover.busy or self.handover.controller == ""
        )
        rival = self.link.in_charge and self.link.has_rival(now)
        if self.mode not in SOFT_MODES:
            self._stiff_at = now
            self.trip(RIVAL if rival else "", now)
        elif rival and now - self._stiff_at > _LAST_WORD:
            self.link.in_charge = False  # Two streams of commands would shake the legs.
            self.handover.controller = None  # The rival may be the built-in one, restarted.
        if self._standing_next and not self.handover.busy:
            self._standing_next = False
            if not self.handover.failure:
                self.handover.failure = self.stand(now) if self.link.in_charge else RIVAL
        if self.mode == Mode.STANDING_UP:
            self.handover.failure = ""
        return super().command(now)

    def end(self, now: float) -> None:
        """Sink, and restore the built-in controller. Go on cycling while the handover is busy."""
        self._standing_next = False
        self.trip("the bridge is ending", now)
        self.handover.hand_back()

    def warning(self, now: float) -> str:
        if self.handover.failure:
            return f"not standing up: {self.handover.failure}"
        return super().warning(now)

    def _notices(self, reading: Reading, now: float) -> list[Notice]:
        return [*super()._notices(reading, now), self.link.motor_links.notice]

    def _not_ours(self, now: float) -> str:
        if self.link.in_charge or self._dry_run:
            return ""
        if self.handover.controller != "":
            return "the robot has not been taken over: use its remote"
        return RIVAL if self.link.has_rival(now) else ""
