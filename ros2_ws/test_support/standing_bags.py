"""An A1 that stands on a floor, as rows for `bag_forms.write`, and ways to replay them."""

import bag_forms
import numpy as np
from depth_forms import header, raw

from nvm_control.commands.replay import Replay
from nvm_control.robot.state import RobotState
from nvm_perception.camera import Intrinsics
from nvm_perception.ros.messages import nanoseconds_of, pixels_of

DEPTH, INFO = "/camera/depth/image_rect_raw", "/camera/depth/camera_info"
SECOND = 10**9
START = 1_700_000_000 * SECOND
LENS = Intrinsics.from_fov(106, 60)


def floor(lens=LENS, height=0.33):
    """(h, w) millimetres from the default mount."""
    rows = 1000 * height / np.maximum(0.5 + 0.866 * lens.slopes()[1][:, None], 0.06)
    return np.tile(rows, lens.width)


def standing(seconds=1.0, lens=LENS):
    rows, noise = [], np.random.default_rng(0)
    legs = [np.tile(values, 4) for values in ([0, 0.8, -1.6], [0.0] * 3, [0, 0, 4.5])]
    trunk = [1.0, 0, 0, 0], [0.0] * 3, [0, 0, 9.81]
    state = RobotState(*(np.array([values]) for values in (*legs, *trunk)))
    for step in range(round(50 * seconds)):
        ns = START + step * SECOND // 50
        rows.append(["/imu", ns, bag_forms.imu(ns, state)])
        rows.append(["/joint_states", ns, bag_forms.joint_state(ns, state)])
        if step % 5 == 0:
            pixels = floor(lens) + noise.normal(0, 1, (lens.height, lens.width))
            rows.append([DEPTH, ns + 30_000_000, raw(header(ns), pixels.astype("u2"), "16UC1")])
            rows.append([INFO, ns + 30_000_000, bag_forms.camera_info(ns, lens)])
    return sorted(rows, key=lambda row: row[1])


def on(rows, topic):
    return [message for name, _, message in rows if name == topic]


def with_depth(rows, change):
    """`change` takes (h, w) millimetres and the seconds from the start, and gives new counts."""
    for row in rows:
        if row[0] == DEPTH:
            pixels = change(pixels_of(row[2], "u2"), (nanoseconds_of(row[2]) - START) / SECOND)
            row[2] = raw(row[2].header, np.ascontiguousarray(pixels, "u2"), "16UC1")
    return rows


def replayed(folder, rows, container="mcap", **options):
    """The result, with the findings' `kinds` and the arrays that were written."""
    folder.mkdir(exist_ok=True)
    bag, out = bag_forms.CONTAINERS[container](folder / "bag", rows), folder / "out"
    result = Replay(bag=bag, out=out, **options).run()
    arrays = {f"{name}.npy": np.load(out / f"{name}.npy") for name in ("latents", "targets")}
    return result | arrays | {"kinds": [found["kind"] for found in result["findings"]]}
