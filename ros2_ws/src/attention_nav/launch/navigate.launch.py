"""An attention agent that steers by `cmd_vel`. Run it beside a1_real.launch.py or sim.launch.py."""

from launch import Action, LaunchDescription

from attention_nav.navigator.mission import Orders
from attention_nav.navigator.steering import Limits
from nvm_perception.nodes.launching import NODE_ARGUMENTS, Arguments, describe_launch, node

TEXTS = {
    "agent": ("a1", "A shipped agent's name, a file or a run."),
    "goal_agent": ("goal", "The agent that goes to goals, and home."),
    "calibration": ("", "The camera's calibration file."),
    "depth_topic": ("", "Raw or compressedDepth. By default a RealSense's."),
    "colour_topic": ("", "For an agent that sees colour. By default a RealSense's."),
}
NUMBERS = {
    "max_speed": (str(Limits.speed), "m/s."),
    "max_turn": (str(Limits.turn), "rad/s."),
    "stop_distance": (str(Limits.stop_distance), "Metres from the camera to a wall."),
    "radius": (str(Orders.radius), "Metres from home within which it explores; 0 for any."),
    "explore_seconds": (str(Orders.seconds), "Before it comes home; 0 for ever."),
    "goal_tolerance": (str(Orders.tolerance), "Metres from a goal that count as arriving."),
    "patience": (str(Orders.patience), "Seconds without getting nearer, before it gives up."),
}
ARGUMENTS = {
    **TEXTS,
    **NUMBERS,
    "explore": ("true", "False to stand until a goal comes."),
    "use_sim_time": ("false", "True beside sim.launch.py."),
    **NODE_ARGUMENTS,
}


def build(given: Arguments) -> list[Action]:
    values = {
        **{name: given[name] for name in TEXTS},
        **{name: given.number(name, float) for name in NUMBERS},
        **{name: given.flag(name) for name in ("explore", "use_sim_time")},
    }
    return [node(given, "attention_nav", "attention_nav", values)]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, build)
