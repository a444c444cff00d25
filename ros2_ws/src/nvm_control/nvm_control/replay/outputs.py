"""The files that a replay writes as it goes, so that its memory does not grow with the bag."""

from pathlib import Path
from typing import Any

import numpy as np

from nvm_control.replay.rerun import Recall
from nvm_perception.bags.bag import typestore
from nvm_perception.bags.writer import BagWriter
from nvm_perception.geometry import Array
from nvm_perception.memory.terrain_view import CLOUD_FIELDS, terrain_cloud
from nvm_perception.ros import topics


class Rows:
    """A `.npy` file that grows a row at a time."""

    def __init__(self, path: Path, width: int, dtype: str) -> None:
        self.count, self._width, self._dtype, self._file = 0, width, dtype, path.open("wb")
        self._write_header()

    def add(self, row: Array) -> None:
        self._file.write(row.astype(self._dtype).tobytes())
        self.count += 1

    def close(self) -> None:
        self._file.seek(0)
        self._write_header()  # It is padded to 128 bytes, whatever the count.
        self._file.close()

    def _write_header(self) -> None:
        shape = (self.count, self._width)
        header = {"descr": self._dtype, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(self._file, header)


def _new(kind: str, *fields: Any) -> Any:
    return typestore().types[kind.replace("/", "/msg/")](*fields)


class MemoryBag(BagWriter):
    """Latents and terrain on the nodes' own topics, for rviz."""

    def add(self, recall: Recall, policy_id: str) -> None:
        received, latent = recall.frame.stamp_ns, recall.latent
        stamp = _new("builtin_interfaces/Time", *divmod(received, 10**9))
        header = _new("std_msgs/Header", stamp, policy_id)
        shape = (1, latent.size, "32FC1", 0, latent.nbytes)
        self._add(
            topics.LATENT, received, _new("sensor_msgs/Image", header, *shape, latent.view("u1"))
        )
        if recall.terrain is not None:
            points = terrain_cloud(recall.terrain, recall.pose)
            header = _new("std_msgs/Header", stamp, topics.ODOM_FRAME)
            fields = [
                _new("sensor_msgs/PointField", name, 4 * index, 7, 1)  # 7 is FLOAT32.
                for index, name in enumerate(CLOUD_FIELDS)
            ]
            layout = (1, len(points), fields, False, 16, points.nbytes)
            cloud = _new(
                "sensor_msgs/PointCloud2", header, *layout, points.view("u1").ravel(), True
            )
            self._add(topics.TERRAIN, received, cloud)

    def _add(self, topic: str, received_ns: int, message: Any) -> None:
        kind = message.__msgtype__
        self.write(f"/{topic}", kind, received_ns, typestore().serialize_cdr(message, kind))
