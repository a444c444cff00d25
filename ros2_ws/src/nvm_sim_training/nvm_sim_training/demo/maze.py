"""Both papers on one robot, through the nodes: an attention agent steers, and the policy walks."""

import time
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from std_msgs.msg import String

from attention_nav.navigator.mission import WAITING
from attention_nav.nodes import attention_nav
from nvm_control.guard.guard import explain
from nvm_perception.geometry import Array
from nvm_perception.nodes.base import LATCHED
from nvm_perception.ros import topics
from nvm_perception.ros.messages import decode_colour, stamp_of
from nvm_sim_training.demo.outing import Log, Outing
from nvm_sim_training.demo.places import Place
from nvm_sim_training.demo.walk import NodeWalker, Show, simulation
from nvm_sim_training.drawing.picture import PANEL, SCENE, dashboard
from nvm_sim_training.drawing.scene import FROM_BEHIND, Scene
from nvm_sim_training.drawing.screens import Screen
from nvm_sim_training.nodes.a1_sim import A1Sim
from nvm_sim_training.nodes.processes import NodeProcesses

_LONGEST_LAG = 0.35  # s of simulated time that the walk may run ahead of the agent.
_TRAIL, _GOAL = (40, 130, 245), (90, 200, 60)  # BGR


def plan(place: Place, trail: list[Array]) -> Array:
    """A panel of the place from above, the higher the brighter. Its first box is the ground."""
    boxes = place.course.boxes
    centre, size = (boxes[0, :2] + boxes[0, 3:5]) / 2, boxes[0, 3:5] - boxes[0, :2]
    scale = (np.subtract(PANEL, 48) / size).min() * np.array([1, -1])

    def pixels(points: Array) -> Array:
        return np.round((points - centre) * scale + np.divide(PANEL, 2) + (0, 15)).astype(np.int32)

    picture = np.zeros((*PANEL[::-1], 3), np.uint8)
    for box in boxes[boxes[:, 5] >= 0]:
        grey = np.interp(box[5], (0, 0.3), (55, 220)).item()
        cv2.rectangle(picture, pixels(box[:2]).tolist(), pixels(box[3:5]).tolist(), (grey,) * 3, -1)
    if place.goal:
        cv2.circle(picture, pixels(np.array(place.goal)).tolist(), 7, _GOAL, -1, cv2.LINE_AA)
    cv2.polylines(
        picture, [pixels(np.array(trail[::10] + trail[-1:]))], False, _TRAIL, 1, cv2.LINE_AA
    )
    return cv2.circle(picture, pixels(trail[-1]).tolist(), 4, _TRAIL, -1, cv2.LINE_AA)


class _Agent:
    """The `attention_nav` node, as the demo hears it."""

    def __init__(self, sim: A1Sim, nodes: NodeProcesses, log: Log) -> None:
        self.overlay: Array = np.zeros((1, 1, 3), np.uint8)
        self._sim, self._nodes, self._log, self._answered = sim, nodes, log, sim.now()
        self._goals = sim.create_publisher(PoseStamped, attention_nav.GOAL, 1)
        sim.create_subscription(Image, attention_nav.OVERLAY, self._on_overlay, 1)
        sim.create_subscription(String, attention_nav.STATUS, self._on_status, LATCHED)
        while not (
            sim.count_publishers(attention_nav.OVERLAY) and self._goals.get_subscription_count()
        ):
            self._serve(0.1)
        while log.goal is not None and log.status == WAITING:
            goal = PoseStamped()
            goal.header.frame_id = topics.ODOM_FRAME
            goal.pose.position.x, goal.pose.position.y = log.goal.tolist()
            self._goals.publish(goal)
            self._serve(0.2)

    def keep_up(self) -> None:
        given_up = time.monotonic() + 1  # On a frame that was lost, or that the agent refused.
        while self._sim.now() - self._answered > _LONGEST_LAG:
            self._serve(0.002)
            self._answered = self._sim.now() if time.monotonic() > given_up else self._answered

    def _serve(self, seconds: float) -> None:
        self._nodes.check()
        self._sim.serve_until(time.monotonic() + seconds)

    def _on_overlay(self, image: Image) -> None:
        self.overlay, self._answered = decode_colour(image)[..., ::-1], stamp_of(image)

    def _on_status(self, status: String) -> None:
        self._log.status = status.data


def go_out(outing: Outing, parameters: dict[str, Any], screen: Screen | None) -> dict[str, Any]:
    """Until it arrives, gives up or falls, or the time is up. `parameters` are `a1_sim`'s."""
    with (
        outing.course_file() as course,
        simulation(parameters | {"terrain": course}) as (sim, nodes),
    ):
        names = ("agent", "goal_agent", "radius", "explore_seconds")
        own = {name: getattr(outing, name) for name in names} | {"explore": outing.orders.explore}
        own["calibration"] = parameters.get("calibration", "")
        nodes.start(attention_nav.__name__, own | {"use_sim_time": True})
        walker, place = NodeWalker(sim, maps=False), outing.place
        log, show = Log(outing, walker.physics), Show(walker, screen)
        agent = _Agent(sim, nodes, log)
        scene = Scene(place.course.oriented(), walker.physics.robot, SCENE, FROM_BEHIND)
        scene.flag = np.array([*place.goal, 0]) if place.goal else None

        def draw() -> Array:
            panels = {
                "what the agent attends to": agent.overlay,
                "from above": plan(place, log.trail),
            }
            caption = f"{log.seconds:.0f} s   {log.status}   {len(log.visited)} cells"
            return dashboard(
                walker.physics, caption, panels, explain(walker.sight().verdict), scene
            )

        while not log.over:
            walker.advance()
            agent.keep_up()
            log.watch()
            if not show.update(draw):
                break
        return log.result()
