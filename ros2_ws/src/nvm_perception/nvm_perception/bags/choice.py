"""Finding topics by their type, under any namespace."""

import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from nvm_perception.bags.bag import Bag, Topic, decode, trailing_unit
from nvm_perception.errors import InputError
from nvm_perception.ros import topics
from nvm_perception.ros.messages import DEPTH_ENCODINGS, is_jpeg, unpacked

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

# Ours, sent as images.
_NUMBERS = (topics.FRAMES, topics.LATENT, topics.CORRECTION, topics.LEGS, topics.NEAR_MAP)
_TRANSPORT = re.compile(r"/(compressed|compressedDepth|zstd)$")
_COLOUR = re.compile(r"colou?r|(^|/|_)rgb(/|_|$)", re.IGNORECASE)


def choose(candidates: Sequence[Topic], wanted: str | None, flag: str) -> Topic | None:
    """The only candidate, or the one that the user named with `flag`."""
    names = "".join(f"\n  {topic.name}" for topic in candidates) or " none"
    if wanted:
        for topic in candidates:
            if topic.name.strip("/") == wanted.strip("/"):
                return topic
        raise InputError(f"{flag} {wanted}: no such topic can serve. Those that can:{names}")
    if len(candidates) > 1:
        raise InputError(f"several topics could serve: choose one with {flag}{names}")
    return candidates[0] if candidates else None


def nearest(candidates: Sequence[Topic], other: Topic) -> Topic | None:
    """The candidate that shares the most of its name with `other`; of equals, the shallowest."""

    def closeness(topic: Topic) -> tuple[int, int]:
        parts = [name.strip("/").split("/") for name in (topic.name, other.name)]
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(*parts, strict=False))
        return len(list(shared)), -len(parts[0])

    return max(candidates, key=closeness, default=None)


def is_depth(topic: Topic) -> bool:
    if topic.name.endswith(_NUMBERS) or f"{topics.HELD}/" in topic.name:
        return False
    try:
        image = unpacked(decode(topic.first))
    except InputError:
        return "depth" in topic.name.lower()
    if hasattr(image, "encoding"):
        return image.encoding in DEPTH_ENCODINGS
    named = image.format.startswith(tuple(DEPTH_ENCODINGS)) or "compressedDepth" in image.format
    return named or "depth" in topic.name.lower()


def _is_jpeg(topic: Topic) -> bool:
    try:
        return is_jpeg(decode(topic.first))
    except InputError:
        return False


def without_copies(images: Sequence[Topic]) -> list[Topic]:
    """One topic for each stream that was recorded in several transports: the raw one if it was."""
    streams: dict[str, Topic] = {}
    for topic in sorted(images, key=lambda topic: len(topic.name)):
        streams.setdefault(_TRANSPORT.sub("", topic.name), topic)
    return [topic for topic in images if topic in streams.values()]


def depth_topic(bag: Bag, wanted: str | None) -> Topic | None:
    candidates = [topic for topic in bag.of_type(*IMAGE_TYPES) if is_depth(topic)]
    if not wanted:
        candidates = without_copies([t for t in candidates if not _is_jpeg(t)] or candidates)
    return choose(candidates, wanted, "--depth-topic")


def stated_depth_unit(bag: Bag, depth: Topic) -> float | None:
    """The metres in one count, where the bag states it, as those of the RealSense SDK do."""
    units = [struct.unpack("<f", tail)[0]] if (tail := trailing_unit(depth.first)) else []
    sensor = depth.name.partition("/Depth_")[0]
    for name in ("Depth_Units", "Depth Units"):
        if option := bag.topics.get(f"{sensor}/option/{name}/value"):
            with suppress(ValueError, AttributeError, TypeError):
                units.append(float(decode(option.first).data))
    return next((float(f"{unit:.6g}") for unit in units if 1e-6 <= unit <= 1), None)


def info_topic(bag: Bag, images: Topic) -> Topic | None:
    """The nearest `camera_info`. That of a colour camera is not that of the depth beside it."""
    infos = bag.of_type("sensor_msgs/msg/CameraInfo")
    in_colour = bool(_COLOUR.search(images.name))
    return nearest([info for info in infos if in_colour or not _COLOUR.search(info.name)], images)
