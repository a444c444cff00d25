"""Whole walks in the simulator: what their reports lead with, and how exactly they replay."""

import json

import numpy as np
import pytest
from browser import chromium
from recorded_walk import SAMPLES
from standing_bags import replayed
from walk_recordings import DEPTH, walk

from nvm_control.replay.plots import Plots
from nvm_perception.camera import Mount
from nvm_perception.errors import InputError
from nvm_perception.pose.mount import MountGauge

SECOND = 10**9
FALLER = SAMPLES / "1/walking_policy"
# The sample policy never changes, so these stay falls whatever the default learns.
FALLS = {
    "late_targets": ("stairs", {"late": 3}),
    "camera_mount": ("stages", {"knock": -12}),
    "slip": ("stairs", {"friction": 0.1}),
    "drop": ("ledge", {}),
}


def fall(cause):
    terrain, troubles = FALLS[cause]
    return walk(terrain, 14, policy=FALLER, guard=False, **troubles)


def lead_of(result):
    return [(found["role"], found["kind"]) for found in result["findings"][:2]]


@pytest.mark.parametrize("cause", FALLS)
def test_a_fall_leads_with_its_own_cause(tmp_path, monkeypatch, cause):
    with monkeypatch.context() as patch:  # A robot that had measured its mount would not fall.
        patch.setattr(MountGauge, "update", lambda *_: None)
        rows = fall(cause)
    result = replayed(tmp_path, rows, policy=FALLER)
    assert lead_of(result) == [("ending", "fall"), ("cause", cause)]
    assert not (set(FALLS) - {cause} | {"depth_unit"}) & set(result["kinds"])


def test_targets_that_are_late_only_at_the_motors_show_in_the_torques(tmp_path):
    rows = fall("late_targets")
    for row in rows:
        if row[0].endswith("targets"):
            row[1] = row[2].header.stamp.sec * SECOND + row[2].header.stamp.nanosec + 1
    result = replayed(tmp_path, sorted(rows, key=lambda row: row[1]), policy=FALLER)
    assert lead_of(result) == [("ending", "fall"), ("cause", "late_targets")]
    assert "the motors follow them after 60 ms" in result["findings"][1]["text"]


def test_a_calibrated_walk_up_a_staircase_is_reproduced_and_has_no_findings(tmp_path):
    result = replayed(tmp_path, walk("stairs", 8, mount=Mount(rpy_degrees=(0, 35, 0))))
    assert result["findings"] == []
    assert result["mount"]["rpy_degrees"] == (0, 35, 0)
    assert result["target_differences"]["recorded"]["max_rad"] < 1e-4
    poses = json.loads((tmp_path / "out/report.json").read_text())["poses"]
    assert poses[-1]["trunk"][2] > 0.2  # It did climb.


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_swings_and_the_pitch_of_a_steep_climb_are_no_slip_and_no_fall(tmp_path, seed):
    result = replayed(tmp_path, walk("stairs_up", 10, 0.4, seed=seed))
    assert "slip" not in result["kinds"] and "ending" not in dict(lead_of(result))


def test_a_walk_that_ends_against_a_chair_is_a_collision_and_no_fall(tmp_path):
    sides = [0.14 * number + 0.06 for number in range(-10, 10)]  # Or it slips past or between.
    legs = [[x, y, 0, x + 0.02, y + 0.02, 0.44] for x in (1, 1.42) for y in sides]
    chair = [*legs, [1, -1.4, 0.44, 1.44, 1.4, 0.47]]
    course = {"format": 2, "terrain": "chair", "boxes": [[-2, -2, -1, 6, 2, 0]], "walls": chair}
    (tmp_path / "chair.json").write_text(json.dumps(course | {"should_stop": True}))
    rows = walk(str(tmp_path / "chair.json"), 4.5, policy=FALLER, guard=False)  # It walks on.
    result = replayed(tmp_path, rows, policy=FALLER)
    assert lead_of(result)[0] == ("ending", "collision") and "fall" not in result["kinds"]


def test_a_ramp_is_not_taken_for_a_turned_camera(tmp_path):
    assert "camera_mount" not in replayed(tmp_path, walk("ramp", 8))["kinds"]


def test_a_replay_says_where_messages_were_lost(tmp_path):
    rows = walk("flat", 2)
    for name, lost, words in (
        (
            "a",
            lambda t, s: t == "/joint_states" and 2.19 < s < 2.23,
            "at 1.24 s, the recorder lost",
        ),
        ("b", lambda t, s: t == DEPTH and 2.2 <= s < 2.3, "depth frame"),
        ("c", lambda t, s: t != "/nvm/setup" and s < 2.0, "steps into a walk"),
    ):
        result = replayed(tmp_path / name, [r for r in rows if not lost(r[0], r[1] / SECOND)])
        (found,) = (found for found in result["findings"] if found["kind"] == "replay_differs")
        assert words in found["text"]
    with pytest.raises(InputError, match="go2"):
        replayed(tmp_path / "d", rows, robot="go2")


def test_a_lasting_stop_by_the_guard_or_a_halt_is_what_ended_the_walk(tmp_path):
    for kind, word, words in (
        ("guard_stop", "guard=stop:drop:ahead", "The guard stops the robot: there is a drop"),
        ("halt", "halt=memory%20lost", "halted: memory lost"),
    ):
        rows = walk("flat", 2.5, speed=0.0)
        for topic, received, message in rows:
            if topic.endswith("targets") and received >= 2 * SECOND:
                message.header.frame_id += f" {word}"
        first = replayed(tmp_path / kind, rows)["findings"][0]
        assert (first["role"], first["kind"], first["time_s"]) == ("ending", kind, 1.0)
        assert words in first["text"]


def test_a_long_bag_is_thinned_but_not_its_peaks_or_the_seconds_before_a_fall():
    plots, times = Plots(0), np.arange(0, 200, 0.1)
    for time in times:
        plots.add("p", "c", np.array([time]), np.array([9.0 * (time == times[77])]))
        plots.add_pictures(time, np.ones((2, 2)), None)
        if time == times[1000]:
            plots.pin()
    points, shown = plots.curves()["p"]["c"], [picture["time_s"] for picture in plots.pictures()]
    assert len(points) <= 1500 and max(points, key=lambda p: p[1]) == [
        pytest.approx(7.7, abs=0.2),
        9,
    ]
    assert len(shown) < 330 and set(times[950:1001].round(2)) <= set(shown)


@pytest.mark.slow
def test_the_report_works_in_a_browser_and_names_stay_text(tmp_path):
    from selenium.webdriver.support.select import Select

    name = "/</script><img src=x onerror=\"document.title='run'\">/*SCRIPT*/"
    rows = fall("late_targets")
    [message for topic, _, message in rows if topic == "/cmd_vel"][9].linear.x = 1e308
    renamed = [[name if topic == DEPTH else topic, *rest] for topic, *rest in rows]
    replayed(tmp_path, renamed, policy=FALLER)
    with chromium() as page:

        def views():
            drawn = [page.find_element("id", id) for id in ("depth", "legs", "path", "time")]
            return [view.get_attribute("outerHTML") for view in drawn]

        page.get((tmp_path / "out/report.html").as_uri())
        ending, cause, *_ = page.find_elements("css selector", "#findings li")
        assert "What ended the walk: The robot fell" in ending.text
        assert "Likeliest cause: The joint targets come late" in cause.text
        plots = page.find_elements("css selector", "#plots figure")
        assert plots[0].text.startswith("Control latency")
        shaded = [bool(plot.find_elements("class name", "span")) for plot in plots]
        assert shaded[0] and not all(shaded)
        before = views()
        cause.find_element("tag name", "button").click()
        assert all(now != was for now, was in zip(views(), before, strict=True))
        assert page.find_element("id", "terrain").get_property("naturalWidth") == 64
        Select(page.find_element("id", "joint")).select_by_index(5)
        assert "FL_calf_joint" in page.find_element("id", "joint-plot").text
        assert name in page.find_element("id", "topics").text
        assert page.title == "NVM replay"
        assert page.get_log("browser") == []
