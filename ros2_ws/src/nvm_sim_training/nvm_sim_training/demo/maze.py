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
from nvm_control.guard.verdict import explain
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
from nvm_sim_training.terrain.builders import bounds
from nvm_sim_training.terrain.columns import columns_of
from nvm_sim_training.terrain.profile import HEADROOM

_LONGEST_LAG = 0.35  # s of simulated time that the walk may run ahead of the agent.
_TRAIL, _GOAL = (40, 130, 245), (90, 200, 60)  # BGR


class Plan:
    """A panel of the start's storey from above, the higher the brighter."""

    def __init__(self, place: Place) -> None:
        parts, start = place.course.oriented(), place.course.start
        around = bounds(parts)
        around = around[(around[:, 5] > start[2] - 0.1) & (around[:, 2] < start[2] + HEADROOM)]
        low, high = around[:, :2].min(0), around[:, 3:5].max(0)
        self._cell = cell = float(((high - low) / np.subtract(PANEL, 48)).max())
        self._corner = corner = (low + high - cell * np.add(PANEL, (0, -30))) / 2
        columns = columns_of(parts, corner, corner + cell * (np.array(PANEL) - 0.5), cell)
        shown = (columns.top > start[2] - 0.1) & (columns.bottom < start[2] + HEADROOM)
        greys = np.zeros(columns.shape, np.uint8)
        heights = columns.top[shown] - start[2]
        greys.flat[columns.cells()[shown]] = np.interp(heights, (0, 0.3), (55, 220))
        self._picture = cv2.cvtColor(greys.T[::-1], cv2.COLOR_GRAY2BGR)
        if (goal := place.goal_on_course()) is not None:
            cv2.circle(self._picture, self._pixels(goal[:2]).tolist(), 7, _GOAL, -1, cv2.LINE_AA)

    def with_trail(self, trail: list[Array]) -> Array:
        picture, line = self._picture.copy(), self._pixels(np.array(trail[::10] + trail[-1:]))
        cv2.polylines(picture, [line], False, _TRAIL, 1, cv2.LINE_AA)
        return cv2.circle(picture, line[-1].tolist(), 4, _TRAIL, -1, cv2.LINE_AA)

    def _pixels(self, points: Array) -> Array:
        cells = (points - self._corner) / self._cell * (1, -1)
        return np.round(cells + np.array([0, PANEL[1]])).astype(np.int32)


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
        scene.flag = place.goal_on_course()
        plan = Plan(place)

        def draw() -> Array:
            panels = {
                "what the agent attends to": agent.overlay,
                "from above": plan.with_trail(log.trail),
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
