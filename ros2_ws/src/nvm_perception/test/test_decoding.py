import struct

import numpy as np
import pytest
from bag_forms import camera_info
from depth_forms import FORMS, JUNK, compressed, header, jpeg, png, raw, rvl
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from nvm_perception.camera import Intrinsics
from nvm_perception.errors import InputError
from nvm_perception.ros.messages import decode_colour, decode_depth, lens_for

images = arrays(
    np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 65534)
)
RAMP = np.arange(300, 1500, 50, np.uint16).reshape(4, 6)


@pytest.mark.parametrize("form", FORMS)
@given(images)
def test_every_form_gives_the_same_metres(form, millimetres):
    depth = np.nan_to_num(decode_depth(FORMS[form](header(), millimetres)))
    np.testing.assert_array_equal(depth, millimetres * np.float32(0.001))


@pytest.mark.parametrize("form", sorted(set(FORMS) - {"32FC1"}))
def test_a_unit_scales_the_counts_and_the_greatest_count_is_a_hole(form):
    image = FORMS[form](header(), np.array([[4500, 65535]], np.uint16))
    np.testing.assert_allclose(decode_depth(image, 1e-4), [[0.45, 0]], rtol=1e-6)


@pytest.mark.parametrize(
    ("encoding", "pair"), [("yuv422_yuy2", [81, 90, 81, 240]), ("yuv422", [90, 81, 240, 81])]
)
def test_yuv_red_is_red(encoding, pair):
    image = raw(header(), np.array([pair * 2], "u1").view("u2"), encoding, padding=2)
    np.testing.assert_allclose(decode_colour(image), [[[255, 0, 0]] * 4], atol=2)


def test_a_stale_lens_is_scaled_only_to_an_image_of_its_own_shape():
    info = camera_info(0, Intrinsics.from_fov(848, 480))
    assert vars(lens_for(info, (240, 424))) == pytest.approx(vars(Intrinsics.from_fov(424, 240)))
    with pytest.raises(InputError, match="640x480, but its camera_info says 848x480"):
        lens_for(info, (480, 640))


def test_compressed_floats_are_inverse_depth():
    scale, offset = 10100.0, 1 - 1010.0
    values = np.round(scale / (RAMP / 1000) + offset).astype(np.uint16)
    payload = struct.pack("<iff", 0, scale, offset) + png(values)
    depth = decode_depth(compressed(header(), "32FC1; compressedDepth png", payload))
    np.testing.assert_allclose(depth, RAMP / 1000, atol=1e-3)


def short_of_data():
    image = raw(header(), RAMP, "16UC1")
    image.data = image.data[:-1]
    return image


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (jpeg(header(), RAMP), "JPEG.*compressedDepth"),
        (raw(header(), RAMP, "rgb8"), "not depth"),
        (short_of_data(), "cannot have"),
        (raw(header(), np.zeros((1, 5000), np.uint16), "16UC1"), "4096"),
        (compressed(header(), "compressedDepth", JUNK + png(np.zeros((1, 5000), "u2"))), "4096"),
        (compressed(header(), "compressedDepth rvl", JUNK + rvl(RAMP)[:-8]), "damaged"),
    ],
)
def test_what_is_not_depth_is_refused_with_the_reason(image, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(image)


@given(st.binary(max_size=40))
def test_arbitrary_rvl_is_decoded_or_refused(payload):
    image = compressed(header(), "compressedDepth rvl", JUNK + struct.pack("<II", 3, 2) + payload)
    try:
        assert decode_depth(image).shape == (2, 3)
    except InputError as error:
        assert "damaged" in str(error)


@pytest.mark.parametrize("encoding", ["16UC1", "mono16", "32FC1"])
def test_cv_bridge_agrees(encoding):
    pytest.importorskip("cv_bridge.boost.cv_bridge_boost", reason="needs a ROS 2 cv_bridge")
    from cv_bridge import CvBridge

    metres = RAMP * np.float32(0.001)
    image = CvBridge().cv2_to_imgmsg(metres if encoding == "32FC1" else RAMP, encoding)
    np.testing.assert_array_equal(decode_depth(image), metres)
