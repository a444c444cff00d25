"""Frames from an image, an RGB-D pair, a video or a bag."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from nvm_perception.bags.bag import Bag, Topic, decode
from nvm_perception.bags.choice import (
    IMAGE_TYPES,
    choose,
    depth_topic,
    is_depth,
    stated_depth_unit,
    without_copies,
)
from nvm_perception.errors import InputError
from nvm_perception.geometry import Array
from nvm_perception.ros.messages import COLOUR_ENCODINGS, decode_colour, decode_depth

MAX_PIXELS = 210_000_000  # The largest phone cameras have 200 million.
LONGEST_SIDE = 1280  # Of a picture that is drawn on.

_MILLIMETRES = 1000.0
_VIDEOS = (".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v")
_BAGS = (".mcap", ".db3", ".bag", ".zstd", ".yaml")


@dataclass(frozen=True)
class SourceImage:
    colour: Array | None  # (h, w, 3) uint8 RGB
    depth: Array | None  # (h, w) float32 m, 0 where lost


@dataclass(frozen=True)
class Source:
    frames: Iterator[SourceImage]
    has_depth: bool
    rate: float | None = None  # Hz, or None for a still.


def _read_image(path: Path) -> Image.Image:
    """Upright, however the phone was held."""
    pillow_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        try:
            image = Image.open(file)
            image.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            return ImageOps.exif_transpose(image)
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise InputError(f"{path} has over {MAX_PIXELS // 10**6} million pixels") from None
        except (OSError, SyntaxError, ValueError, EOFError, RuntimeError):
            raise InputError(f"{path} is cut off, or is not an image, a video or a bag") from None


def _holds_depth(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _metres(image: Image.Image, per_metre: float) -> Array:
    return np.asarray(image, np.float32) / np.float32(1 if image.mode == "F" else per_metre)


def _still(path: Path, depth_path: Path | None, per_metre: float) -> Source:
    image = _read_image(path)
    if _holds_depth(image) and not depth_path:
        return Source(iter([SourceImage(None, _metres(image, per_metre))]), True)
    depth = None
    if depth_path:
        if not _holds_depth(measured := _read_image(depth_path)):
            raise InputError(f"{depth_path} is an 8-bit picture: depth needs 16 bits or floats")
        if abs(measured.width / measured.height * image.height / image.width - 1) > 0.02:
            sizes = (
                f"{measured.width}x{measured.height}, and the image {image.width}x{image.height}"
            )
            raise InputError(f"{depth_path} does not show the same view: it is {sizes}")
        depth = _metres(measured, per_metre)
    image = image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return Source(iter([SourceImage(np.asarray(image), depth)]), depth is not None)


def _video(path: Path) -> Source:
    capture = cv2.VideoCapture(str(path.resolve(strict=True)))
    if not capture.isOpened():
        raise InputError(f"{path} is cut off, or is not a video that OpenCV reads")

    def frames() -> Iterator[SourceImage]:
        while (read := capture.read())[0]:
            yield SourceImage(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB), None)

    return Source(frames(), False, capture.get(cv2.CAP_PROP_FPS) or 30.0)


def _is_colour(topic: Topic) -> bool:
    encoding = getattr(decode(topic.first), "encoding", "rgb8")
    return encoding in COLOUR_ENCODINGS and not is_depth(topic)


def _bag(path: Path, per_metre: float, colour_name: str | None, depth_name: str | None) -> Source:
    bag = Bag(path)
    colours = [*filter(_is_colour, bag.of_type(*IMAGE_TYPES))]
    colour = choose(
        colours if colour_name else without_copies(colours), colour_name, "--colour-topic"
    )
    depth = depth_topic(bag, depth_name)
    stated = stated_depth_unit(bag, depth) if depth else None
    unit = stated if per_metre == _MILLIMETRES else 1 / per_metre
    leading = depth or colour
    if leading is None:
        raise InputError(f"{path} has no images. {bag.describe_topics()}")
    wanted = [topic.name for topic in (colour, depth) if topic]

    def frames() -> Iterator[SourceImage]:
        latest = {topic.name: topic.first for topic in (colour, depth) if topic}
        for record in bag.records():
            if record.topic in wanted:
                latest[record.topic] = record
            if record.topic == leading.name:
                yield SourceImage(
                    decode_colour(decode(latest[colour.name])) if colour else None,
                    decode_depth(decode(latest[depth.name]), unit) if depth else None,
                )

    seconds = (leading.last_ns - leading.first.received_ns) / 1e9
    rate = float(np.clip((leading.count - 1) / max(seconds, 1e-3), 1, 120))
    return Source(frames(), depth is not None, rate)


def open_source(
    path: Path,
    depth_image: Path | None = None,
    per_metre: float = _MILLIMETRES,
    topics: tuple[str | None, str | None] = (None, None),
) -> Source:
    """`per_metre` is the unit of a 16-bit depth image. `topics` names a bag's colour and depth."""
    suffix = path.suffix.lower()
    if not path.is_dir() and suffix not in _VIDEOS + _BAGS:
        return _still(path, depth_image, per_metre)
    if depth_image:
        raise InputError("--depth goes with one image, and not with a video or a bag")
    return _video(path) if suffix in _VIDEOS else _bag(path, per_metre, *topics)
