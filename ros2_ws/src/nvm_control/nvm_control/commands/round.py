"""`nvm round`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import tyro

from nvm_control.commands.replay import BagReading
from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range, progress_bar
from nvm_perception.files.runs import keep_copy, replacing
from nvm_perception.ros import topics

if TYPE_CHECKING:
    from nvm_control.rounds.round import Round

_LISTENING = 1.5  # s in which another node that repeats a round would show.


def _simulator(command: "RecordRound | RepeatRound") -> Any:
    check_range("--seed", command.seed, 0, 2**31 - 1)
    for entry in entry_points(group="nvm.simulators", name="rounds"):
        robot = command.policy, command.robot, command.calibration
        return entry.load()(command.terrain, command.seed, *robot)
    raise InputError("--terrain needs the package nvm_sim_training")


def _describe(result: Result) -> str:
    ends = "ends where it began" if result["closed"] else "does not end where it began"
    lines = [f"{result['file']}: {result['metres']} m in {result['seconds']} s. It {ends}."]
    for number, place in enumerate(result["places"], 1):
        lines.append(f"{number:4}  {place['metres']:7.1f} m  {place['name']}")
    return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class RecordRound(BagReading):
    """Record a round while you or any program drives the robot, until Ctrl-C."""

    file: tyro.conf.Positional[Path] = Path("round.nvm")
    """It is saved every few metres. A file that is there already is kept beside it."""
    namespace: str = ""
    bag: Path | None = None
    """Make it from this bag of the walk, in place of the robot."""
    places: tuple[str, ...] = ()
    """With --bag: more places, by their seconds into it, such as kitchen=12.5."""
    terrain: str | None = None
    """Steer a simulated robot along the route of a course file, `round` or `rounds`."""
    seed: int = 0

    def run(self) -> Result:
        if self.bag and self.terrain:
            raise InputError("a round comes from --bag or from --terrain, not from both")
        if self.places and not self.bag:
            raise InputError("--places is for --bag: on the way, use `nvm round mark NAME`")
        if self.file.is_dir() or not self.file.parent.is_dir():
            raise InputError(f"{self.file} must be a file in a folder that exists")
        keep_copy(self.file)
        if self.terrain:
            taught, ended = _simulator(self).teach(), ""
        else:
            taught, ended = self._from_bag(self.bag) if self.bag else self._live()
        taught.save(self.file)
        return {"file": str(self.file), **taught.summary(), "ended_early": ended}

    def _from_bag(self, path: Path) -> tuple["Round", str]:
        from nvm_control.replay.teaching import round_of
        from nvm_control.rounds.file import place_name

        marks = []
        for place in self.places:
            name, _, seconds = place.rpartition("=")
            try:
                marks.append((float(seconds), place_name(name)))
            except ValueError:
                raise InputError(
                    f"--places has {place!r}, which is not like kitchen=12.5"
                ) from None
        with progress_bar("reading") as advance:
            return round_of(*self.open_bag(path), marks, advance)

    def _live(self) -> tuple["Round", str]:
        from nvm_control.nodes.round_recorder import RoundRecorderNode
        from nvm_perception.files.runs import stop_requests
        from nvm_perception.nodes.base import own_node, yield_to_control
        from nvm_perception.nodes.executor import NodeExecutor

        yield_to_control()
        build = partial(RoundRecorderNode, self.file)
        with own_node(build, self.namespace, {}) as node, stop_requests() as stop:
            print("Recording. Name places with `nvm round mark NAME`, and end with Ctrl-C.")
            executor = NodeExecutor(node)
            while not (stop.is_set() or node.recorder.ended):
                executor.spin_once()
            return node.recorder.finish(), node.recorder.ended

    def describe(self, result: Result) -> str:
        early = f"\nThe recording ended early: {result['ended_early']}."
        return _describe(result) + early * bool(result["ended_early"])

    def exit_status(self, result: Result) -> int:
        return int(bool(result["ended_early"]))


@dataclass(frozen=True, kw_only=True)
class RepeatRound(Command):
    """Repeat a round. The robot stands within 0.3 m and 15° of where it began."""

    file: tyro.conf.Positional[Path]
    to: str | None = None
    """End at this place."""
    laps: int = 1
    pause: float = 0.0
    """Seconds at each place."""
    pictures: Path | None = None
    """A folder for a picture of each place."""
    patience: float = 30.0
    """Seconds without getting on, after which it is blocked."""
    home: bool = False
    """The robot stands where the round ended: walk it back to its start."""
    back: bool = False
    """If it is blocked or lost, retrace the way to the last place."""
    robot: str | None = None
    """As the robot was launched, like the next three. By default an A1."""
    policy: Path | None = None
    calibration: Path | None = None
    namespace: str = ""
    terrain: str | None = None
    """A simulated robot repeats it on a course file, `round` or `rounds`."""
    seed: int = 0

    def run(self) -> Result | Iterator[Result]:
        from nvm_control.rounds.follower import MAX_SECONDS
        from nvm_control.rounds.itinerary import MAX_LAPS
        from nvm_control.rounds.round import Round

        check_range("--laps", self.laps, 1, MAX_LAPS)
        check_range("--pause", self.pause, 0, MAX_SECONDS)
        check_range("--patience", self.patience, 1, MAX_SECONDS)
        taught = Round.load(self.file)
        options = {name: getattr(self, name) for name in ("laps", "pause", "patience", "home")}
        if not self.terrain:
            return self._live(options)
        if self.back or self.pictures:
            raise InputError("--back and --pictures need the robot, or `nvm emulate`")
        return _simulator(self).repeat(taught, to=self.to, **options)

    def _live(self, options: dict[str, Any]) -> Iterator[Result]:
        import time

        from std_msgs.msg import Header

        from nvm_control.nodes.round import RoundNode
        from nvm_control.rounds.status import State
        from nvm_perception.files.runs import stop_requests
        from nvm_perception.nodes.base import own_node, yield_to_control
        from nvm_perception.nodes.executor import NodeExecutor

        yield_to_control()
        texts = {
            name: getattr(self, name) for name in ("policy", "calibration", "robot", "pictures")
        }
        options |= {name: str(text or "") for name, text in texts.items()}
        options["round"] = str(self.file)
        with own_node(RoundNode, self.namespace, options) as node, stop_requests() as stop:
            time.sleep(_LISTENING)
            if node.count_publishers(node.resolve_topic_name(topics.ROUND_POSE)) > 1:
                raise InputError("a round is loaded already: send it off with `nvm round go`")
            executor, ending = NodeExecutor(node), Result()
            node.go(self.to or "")
            while (follower := node.follower) and not stop.is_set():
                executor.spin_once()
                if follower.state.is_final:
                    if ending or not self.back or follower.state == State.ARRIVED:
                        break
                    ending = {"status": follower.status}
                    with suppress(InputError):  # As on stairs. It then stays, and says so.
                        node.back()
            node.halt(Header())
            time.sleep(0.2)  # For the last messages.
            assert follower is not None
            yield follower.report() | ending | {"then": follower.status if ending else ""}
            if stop.is_set():
                raise KeyboardInterrupt

    def describe(self, result: Result) -> str:
        from nvm_control.rounds.status import told

        return "\n".join(
            [*told(result), *[f"Then: {result.get('then')}"] * bool(result.get("then"))]
        )

    def exit_status(self, result: Result) -> int:
        return int(not result["status"].startswith("arrived"))


@dataclass(frozen=True, kw_only=True)
class ShowRound(Command):
    """List a round's places, and draw each of its storeys."""

    file: tyro.conf.Positional[Path]
    out: Path | None = None
    """The picture, as a .png. By default beside the file."""

    def run(self) -> Result:
        from nvm_control.rounds.round import Round

        taught, out = Round.load(self.file), self.out or Path(f"{self.file}.png")
        if out.suffix.lower() != ".png" or out.resolve() == self.file.resolve():
            raise InputError("--out must be another file, and end in .png")
        picture = taught.plan().png()
        if not out.is_file() or out.read_bytes() != picture:
            keep_copy(out)
            with replacing(out) as file:
                file.write(picture)
        return {"file": str(self.file), **taught.summary(), "picture": str(out)}

    def describe(self, result: Result) -> str:
        return f"{_describe(result)}\nIts storeys are drawn in {result['picture']}."


@dataclass(frozen=True, kw_only=True)
class _Request(Command):
    namespace: str = ""

    def _ask(self, method: str, argument: str) -> Result:
        from nvm_control.nodes.round_requests import RoundRequests
        from nvm_perception.nodes.base import own_node

        with own_node(RoundRequests, self.namespace, {}) as node:
            getattr(node, method)(argument)
        return {"received": True}

    def describe(self, result: Result) -> str:
        return "The request was received."


@dataclass(frozen=True, kw_only=True)
class MarkPlace(_Request):
    """Name the place where the robot stands, in the round or the bag that is being recorded."""

    name: tyro.conf.Positional[str]

    def run(self) -> Result:
        from nvm_control.rounds.file import place_name

        return self._ask("mark", place_name(self.name))


@dataclass(frozen=True, kw_only=True)
class Go(_Request):
    """Send the robot on along the round that was launched: to a place, or else to the end."""

    name: tyro.conf.Positional[str] = ""

    def run(self) -> Result:
        from nvm_control.rounds.file import place_name

        return self._ask("go", self.name and place_name(self.name))


@dataclass(frozen=True, kw_only=True)
class Stop(_Request):
    """Stop repeating, until `nvm round go`."""

    def run(self) -> Result:
        return self._ask("call", topics.ROUND_STOP)


@dataclass(frozen=True, kw_only=True)
class Back(_Request):
    """Retrace the way to the last place."""

    def run(self) -> Result:
        return self._ask("call", topics.ROUND_BACK)


@dataclass(frozen=True, kw_only=True)
class Rounds(Command):
    """Teach a round of a building once, and have the robot repeat it.

    Follow it with record, mark, show, repeat, go, stop or back. Each has its own --help.
    """

    subcommands: ClassVar = {
        **{"record": RecordRound, "mark": MarkPlace, "show": ShowRound, "repeat": RepeatRound},
        **{"go": Go, "stop": Stop, "back": Back},
    }

    def run(self) -> Result:
        raise InputError(f"follow `nvm round` with one of {', '.join(self.subcommands)}")

    def describe(self, result: Result) -> str:
        return ""
