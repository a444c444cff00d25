import bag_forms
import cv2
import depth_forms
import numpy as np
import pytest
from PIL import Image

from attention_nav.commands.view import View
from attention_nav.maze.env import MazeEnv
from nvm_perception.errors import InputError
from nvm_perception.files.video import VideoFile


@pytest.fixture
def scene(tmp_path, monkeypatch):
    """colour.png and depth.png of a maze, in the working folder."""
    monkeypatch.chdir(tmp_path)
    image = cv2.resize(MazeEnv().reset(seed=0)[0], (320, 240))
    colour, millimetres = (255 * image[..., :3]).astype("u1"), (300 / image[..., 3]).astype("u2")
    Image.fromarray(colour).save("colour.png")
    Image.fromarray(millimetres).save("depth.png")
    return colour, millimetres


def drawn(tmp_path, name, **options):
    return np.asarray(Image.open(View(source=tmp_path / name, **options).run()["out"]))


def test_patches_are_outlined_or_stand_alone(tmp_path, scene):
    outlined = drawn(tmp_path, "colour.png", depth=tmp_path / "depth.png")
    assert 0.005 < (outlined != scene[0]).any(2).mean() < 0.1
    shaded = drawn(tmp_path, "colour.png", style="shaded", top=1, resolution=32, stride=3)
    assert shaded.any(2).mean() == pytest.approx((7 / 32) ** 2, rel=0.05)


@pytest.mark.parametrize("name", ["phone.jpg", "phone.HEIC"])
def test_a_phone_photo_is_turned_upright(tmp_path, scene, name):
    drawn(tmp_path, "colour.png")  # Registers the HEIC codec.
    exif = Image.Exif()
    exif[0x0112] = 6  # Held upright: the pixels are stored on their side.
    Image.fromarray(scene[0]).transpose(Image.ROTATE_90).save(name, exif=exif.tobytes(), quality=95)
    assert np.median(np.abs(drawn(tmp_path, name).astype(int) - scene[0])) < 4


def test_a_video_and_a_bag_give_a_frame_for_each_of_theirs(tmp_path, scene):
    video = VideoFile(tmp_path / "in.mp4", 10)
    stamps = [10**8 * step for step in range(1, 6)]
    for _ in stamps:
        video.show(scene[0])
    video.close()
    rows = [
        ["/depth", t, depth_forms.FORMS["rvl"](depth_forms.header(t), scene[1])] for t in stamps
    ]
    for source in (tmp_path / "in.mp4", bag_forms.write(tmp_path / "bag", rows)):
        assert View(source=source).run() == {"out": "attention.mp4", "frames": 5}


def test_bad_input_names_the_cause(tmp_path, scene):
    colour = tmp_path / "colour.png"
    (tmp_path / "cut.png").write_bytes(colour.read_bytes()[:200])
    for options, cause in (
        ({"source": tmp_path / "cut.png"}, "cut off"),
        ({"source": colour, "agent": "maze"}, "give --depth"),
        ({"source": colour, "depth": colour}, "8-bit"),
        ({"source": colour, "out": colour}, "is an input"),
        ({"source": colour, "resolution": 1000, "stride": 1}, "the limit is"),
    ):
        with pytest.raises(InputError, match=cause):
            View(**options).run()


def test_a_real_camera_s_bag_and_a_real_pair(shared_data, tmp_path):
    assert (
        View(source=shared_data / "d435_640x480.bag", out=tmp_path / "a.mp4").run()["frames"] == 2
    )
    pair = {
        "depth": shared_data / "rgbd/tum_depth.png",
        "depth_scale": 5000,
        "out": tmp_path / "a.png",
    }
    assert drawn(shared_data, "rgbd/tum_color.png", **pair).shape == (480, 640, 3)
