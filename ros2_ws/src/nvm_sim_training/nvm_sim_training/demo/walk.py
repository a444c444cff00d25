"""One walk: `a1_sim` in this process, in lockstep with the other three nodes in theirs."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Twist
from numpy.typing import ArrayLike

from nvm_control.guard.verdict import explain
from nvm_control.nodes.recorder import Recording
from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.geometry import Array
from nvm_perception.nodes.base import own_node
from nvm_perception.ros import topics
from nvm_sim_training.demo.listening import listen, twist_of
from nvm_sim_training.demo.sight import Perception
from nvm_sim_training.demo.walkers import Walker
from nvm_sim_training.drawing.picture import SCENE, dashboard
from nvm_sim_training.drawing.scene import Scene
from nvm_sim_training.drawing.screens import STEPS_PER_PICTURE, Screen
from nvm_sim_training.evaluation.joystick import Joystick
from nvm_sim_training.evaluation.judge import Judge
from nvm_sim_training.nodes.a1_sim import A1Sim
from nvm_sim_training.nodes.processes import PILOT_NODES, NodeProcesses


@contextmanager
def simulation(parameters: dict[str, Any]) -> Iterator[tuple[A1Sim, NodeProcesses]]:
    """A robot that enters walk by itself. `parameters` are those of `a1_sim`."""
    with NodeProcesses() as nodes:
        own = parameters | {"walk": True}
        sim = nodes.enter_context(own_node(partial(A1Sim, nodes.check), nodes.namespace, own))
        shared = {name: parameters.get(name, "") for name in ("policy", "calibration", "robot")}
        for module in PILOT_NODES:
            nodes.start(module, shared | {"use_sim_time": True})
        yield sim, nodes


class NodeWalker:
    def __init__(self, sim: A1Sim, maps: bool) -> None:
        self.physics, self.course = sim.robot.physics, sim.robot.course
        self._sim, self._sight, self.serve_until = sim, Perception(), sim.serve_until
        self._commands = sim.create_publisher(Twist, topics.CMD_VEL, 1)
        listen(sim, self._sight, maps)

    @property
    def step(self) -> int:
        return self._sim.step

    def advance(self, command: ArrayLike | None = None) -> None:
        """With no command, `cmd_vel` is left to another node."""
        if command is not None:
            self._commands.publish(twist_of(command))
        self._sim.tick()
        self._sim.serve_until(0)

    def sight(self) -> Perception:
        self._sight.depth, self._sight.pose = self._sim.depth, self._sim.estimated_pose
        return self._sight


class Show:
    def __init__(self, sim: A1Sim | Walker, screen: Screen | None) -> None:
        self._sim, self._screen, self._due = sim, screen, time.monotonic()

    def update(self, draw: Callable[[], Array]) -> bool:
        """Call after each tick. Returns False once the user has closed the screen."""
        if self._screen is None or self._sim.step % STEPS_PER_PICTURE:
            return True
        picture = draw()
        if self._screen.file is None:  # A window plays no faster than real time.
            self._due = max(self._due + STEPS_PER_PICTURE * CONTROL_PERIOD, time.monotonic())
            self._sim.serve_until(self._due)
        return self._screen.show(picture)


def follow_course(walker: Walker, seconds: float | None, screen: Screen | None) -> dict[str, Any]:
    """As the benchmark commands and judges it. `seconds` replaces the time that it allows."""
    physics, course, show = walker.physics, walker.course, Show(walker, screen)
    judge, scene = Judge(physics, [course]), Scene(course.oriented(), physics.robot, SCENE)
    if seconds:
        judge.allowed[0] = max(seconds, judge.allowed[0] * course.should_stop)
    farthest, route = 0.0, Joystick(course)

    def draw() -> Array:
        sight = walker.sight()
        caption = f"{course.terrain}   {walker.step * CONTROL_PERIOD:.1f} s   {farthest:.2f} m"
        panels = sight.panels(physics.joint_pos, physics.robot)
        return dashboard(physics, caption, panels, explain(sight.verdict), scene)

    while judge.running[0] and not (seconds and walker.step * CONTROL_PERIOD >= seconds):
        walker.advance(judge.command()[0])
        judge.watch()
        if not judge.fell[0]:
            x, y = physics.pose[0, :2].tolist()
            route.steer(x, y, 0.0)
            farthest = max(farthest, x - course.start[0] if course.route is None else route.covered)
        if not show.update(draw):
            break
    return {
        "distance_m": round(farthest, 3),
        "fell": bool(judge.fell[0]),
        "finished": bool(judge.passed[0]),
        "seconds": round(walker.step * CONTROL_PERIOD, 2),
        "failure": judge.causes[0],
        "guard": walker.sight().verdict,
    }


def walk(
    parameters: dict[str, Any], seconds: float | None, screen: Screen | None, bag: Path | None
) -> dict[str, Any]:
    """Follow a course through the nodes, until the finish, a fall or the time is up."""
    with ExitStack() as stack:
        sim, _ = stack.enter_context(simulation(parameters))
        if bag:
            recording = Recording(sim, bag, lambda: round(sim.now() * 1e9), reliable=True)
            stack.callback(recording.close)
            stack.callback(lambda: sim.serve_until(time.monotonic() + 0.3))
        return follow_course(NodeWalker(sim, maps=screen is not None), seconds, screen)
