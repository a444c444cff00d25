import shutil
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
from bag_forms import CONTAINERS, cut_off, read, storage_file, write
from depth_forms import header, raw
from rosbags.rosbag2 import Reader

from nvm_perception.bags import mcap
from nvm_perception.bags.bag import Bag
from nvm_perception.bags.choice import depth_topic
from nvm_perception.bags.writer import BagWriter
from nvm_perception.errors import InputError
from nvm_perception.files.zstandard import zstd

PIXELS = np.random.default_rng(0).integers(0, 4000, (48, 120, 212), np.uint16)
MESSAGES = [["/d", 10**9 + i, raw(header(10**9 + i), p, "16UC1")] for i, p in enumerate(PIXELS)]


def pixels_in(path):
    return np.array([image.data.view("u2").reshape(120, 212) for _, _, image in read(path)])


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_is_read_whole_and_left_untouched(tmp_path, container):
    path = CONTAINERS[container](tmp_path / "bag", MESSAGES)
    before = contents(tmp_path)
    np.testing.assert_array_equal(pixels_in(path), PIXELS)
    assert not Bag(path).damage
    assert contents(tmp_path) == before


@pytest.mark.parametrize("container", sorted(set(CONTAINERS) - {"mcap_split"}))
def test_a_bag_that_was_cut_off_is_read_up_to_the_cut(tmp_path, container):
    path = cut_off(CONTAINERS[container](tmp_path / "bag", MESSAGES), 0.7)
    found = pixels_in(path)
    assert 20 <= len(found) < 48  # A compressed file loses its last block too.
    np.testing.assert_array_equal(found, PIXELS[: len(found)])
    assert list(Bag(path).damage) == [storage_file(path).name]


def test_messages_left_in_sqlite_s_log_by_a_killed_recorder_are_read(tmp_path):
    database = sqlite3.connect(storage_file(write(tmp_path / "live", MESSAGES[:2], "SQLITE3")))
    database.execute("PRAGMA journal_mode = WAL")
    with database:
        database.execute(
            "INSERT INTO messages SELECT id + 2, topic_id, timestamp, data FROM messages"
        )
    shutil.copytree(tmp_path / "live", tmp_path / "killed")
    database.close()
    assert len(read(tmp_path / "killed")) == 4


@pytest.mark.parametrize("declared", [1 << 30, 100])
def test_a_chunk_past_the_limit_is_refused_whatever_it_declares(tmp_path, declared):
    packer = zstd.ZstdCompressor()
    bomb = b"".join(packer.compress(bytes(1 << 20)) for _ in range(270)) + packer.flush()
    body = struct.pack("<QQQII4sQ", 0, 0, declared, 0, 4, b"zstd", len(bomb)) + bomb
    (tmp_path / "b.mcap").write_bytes(mcap.MAGIC + struct.pack("<BQ", 6, len(body)) + body)
    with pytest.raises(InputError, match="the limit is 256 MB"):
        Bag(tmp_path / "b.mcap")


@pytest.mark.parametrize(
    ("topics", "cause"), [(20, "MB in one message of each"), (1, "unpacks to")]
)
def test_a_small_bag_cannot_exhaust_memory_or_time(tmp_path, topics, cause):
    with closing(BagWriter(tmp_path / "bag")) as writer:
        packed = zstd.compress(bytes(50 << 20))
        for number in range(30):
            writer.write(f"/t{number % topics}", "sensor_msgs/msg/Image", 1, packed)
    with pytest.raises(InputError, match=cause):
        Bag(tmp_path / "bag")


def test_a_latched_topic_is_recorded_as_such(tmp_path):
    with closing(BagWriter(tmp_path / "bag")) as writer:
        writer.write("/mode", "std_msgs/msg/String", 1, b"", latched=True)
        writer.write("/other", "std_msgs/msg/String", 1, b"")
    with Reader(tmp_path / "bag") as reader:
        offered = [link.ext.offered_qos_profiles[0].durability.name for link in reader.connections]
    assert offered == ["TRANSIENT_LOCAL", "VOLATILE"]


def test_what_is_no_bag_says_so(tmp_path):
    (tmp_path / "notes.txt").write_text("not a bag at all")
    for name, cause in (("notes.txt", "not MCAP"), ("", "holds no"), ("gone", "no bag at")):
        with pytest.raises(InputError, match=cause):
            Bag(tmp_path / name)


def test_two_cameras_ask_for_a_flag(tmp_path):
    bag = Bag(
        write(tmp_path / "bag", [[f"/{n}/depth", *MESSAGES[0][1:]] for n in ("front", "rear")])
    )
    with pytest.raises(InputError, match=r"--depth-topic\s+/front/depth\s+/rear/depth"):
        depth_topic(bag, None)
    assert depth_topic(bag, "rear/depth").name == "/rear/depth"
