"""What the launch file works out before any node starts."""

import subprocess
import sys

import pytest

from nvm_control.hardware.disk import check_new_bag
from nvm_control.hardware.realsense import driver_parameters
from nvm_perception.errors import InputError


def test_the_camera_gives_depth_alone_unless_colour_is_asked_for():
    plain, coloured = (driver_parameters("424x240x30", "", colour) for colour in (False, True))
    for stream in ("gyro", "accel", "motion", "infra1", "infra2"):
        assert plain[f"enable_{stream}"] is coloured[f"enable_{stream}"] is False
    assert (plain["enable_color"], coloured["enable_color"]) == (False, True)
    assert plain["depth_module.depth_profile"] == plain["depth_module.profile"] == "424,240,30"


@pytest.mark.parametrize("typed", ["031612073525", "_031612073525", "'031612073525'"])
def test_a_serial_number_stays_text(typed):
    assert driver_parameters("424,240,30", typed, False)["serial_no"] == "_031612073525"


def test_a_recording_is_refused_over_a_bag_or_under_a_file(tmp_path):
    (tmp_path / "file").touch()
    check_new_bag(tmp_path / "new" / "bag")
    with pytest.raises(InputError, match="exists already"):
        check_new_bag(tmp_path)
    with pytest.raises(InputError, match="no folder"):
        check_new_bag(tmp_path / "file" / "bag")


def test_a_recording_is_refused_on_a_disk_that_is_nearly_full(tmp_path):
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=20m none "$0" && exec "$@"']
    if subprocess.run([*mount, tmp_path, "true"]).returncode:
        pytest.skip("needs leave to mount a small disk in a namespace")
    check = (
        f"from nvm_control.hardware.disk import *; check_new_bag(Path({str(tmp_path / 'bag')!r}))"
    )
    command = [*mount, tmp_path, sys.executable, "-c", check]
    assert "has 21 MB free" in subprocess.run(command, capture_output=True, text=True).stderr
