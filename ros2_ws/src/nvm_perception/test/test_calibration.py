import pytest

from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.files.calibration import (
    Calibration,
    check_mount,
    read_calibration,
    write_calibration,
)

TYPED = "format: 1\nmount:\n  position: [0.27, 0, 3e-2]  # m\n  rpy_degrees: [0, 37, 0]\n"
LENS = "intrinsics: {width: 424, height: 240, fx: 213, fy: 213, cx: 211.5, cy: 119.5}\n"
CAMERA_INFO = """image_width: 848
image_height: 480
camera_name: depth
camera_matrix: {rows: 3, cols: 3, data: [425.3, 0, 421.9, 0, 426, 238.4, 0, 0, 1]}
distortion_model: plumb_bob
"""


def test_what_is_written_is_read_back(tmp_path):
    calibration = Calibration(Mount((0.3, 1e-5, 0.04), (1, 33, 0)), Intrinsics.from_fov(424, 240))
    write_calibration(tmp_path / "c.yaml", calibration)
    assert read_calibration(tmp_path / "c.yaml") == calibration


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "c.yaml").write_text(TYPED, encoding, newline="\r\n")
    assert read_calibration(tmp_path / "c.yaml").mount == Mount(rpy_degrees=(0, 37, 0))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.27", "270", "metres"),
        ("37", "0.524", "looks like radians: write 30"),
        ("37", "0.52", "looks like radians"),
        ("37", "-0.524", "looks like radians"),
        ("[0, 37", "[3.14159, 37", "looks like radians: write 180"),
        ("37", "-30", "has a positive pitch, 30"),
        ("37", "120", "looks backwards"),
        ("[0, 37, 0]", "[-90, 0, -90]", r"optical frame.*\[0, 0, 0\]"),
        ("[0, 37, 0]", "[-120, 0, -90]", r"optical frame.*\[0, 30, 0\]"),
        ("[0, 37, 0]", "[120, 0, 90]", r"optical frame.*\[180, 30, 0\]"),
        ("[0, 37, 0]", "[-2.094, 0, -1.571]", "looks like radians"),
        ("fx: 213", "fx: 1.93", "a view of 179°.*give pixels"),
        ("cy: 119.5", "cy: 0.5", "cy 0.5.*give pixels"),
        ("cx: 211.5", "cx: 423.5", "at this resolution"),
        ("0.27", "0,27", "three numbers"),
        ("rpy_degrees", "rpy", "unknown key 'rpy'"),
        ("format: 1", "format: 2", "this release reads 1"),
        ("37", ".nan", "not a number"),
        ("  rpy", "\trpy", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, cause):
    (tmp_path / "c.yaml").write_text((TYPED + LENS).replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_calibration(tmp_path / "c.yaml")


@pytest.mark.parametrize("angles", [(0, 0, 0), (0.2, 0.5, 0), (180, -1.4, 0), (0, 30.25, 0)])
def test_a_mount_that_a_robot_may_have_passes_in_silence(angles, caplog):
    check_mount(Mount(rpy_degrees=angles))
    assert not caplog.text


def test_a_pitch_that_may_be_either_unit_is_taken_with_a_warning(caplog):
    check_mount(Mount(rpy_degrees=(0, 0.5, 0)))
    assert "If that is radians, write 29" in caplog.text


def test_a_mount_in_centimetres_is_refused_by_its_name():
    with pytest.raises(InputError, match=r"camera\.position has 27, not a number of metres"):
        check_mount(Mount((27, 0, 3)), "camera")


def test_ros_s_camera_info_gives_the_lens_and_takes_a_mount(tmp_path):
    (file := tmp_path / "camera_info.yaml").write_text(CAMERA_INFO)
    lens, mount = Intrinsics(848, 480, 425.3, 426, 421.9, 238.4), Mount((0.33, 0, 0.085))
    assert read_calibration(file, mount) == Calibration(mount, lens)
    with pytest.raises(InputError, match="does not say where the camera is: add `mount:"):
        read_calibration(file)
    file.write_text(CAMERA_INFO + TYPED)
    assert read_calibration(file, mount) == Calibration(Mount(rpy_degrees=(0, 37, 0)), lens)
    file.write_text(CAMERA_INFO.replace(", 0, 0, 1]", "]"))
    with pytest.raises(InputError, match="nine numbers"):
        read_calibration(file, mount)
