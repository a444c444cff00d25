"""Writing a new MCAP bag that `ros2 bag` and `nvm replay` both open."""

from pathlib import Path

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from nvm_perception.bags.bag import typestore
from nvm_perception.errors import InputError


def _qos(latched: bool) -> Qos:
    durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    never = QosTime(9223372036, 854775807)  # As the middleware spells an infinite duration.
    delivery = QosHistory.KEEP_LAST, 1 if latched else 10, QosReliability.RELIABLE, durability
    return Qos(*delivery, never, never, QosLiveliness.AUTOMATIC, never, False)


class BagWriter:
    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(f"{path} exists already, and a bag is never overwritten")
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, Connection] = {}

    def write(
        self,
        topic: str,
        kind: str,
        received_ns: int,
        cdr: bytes | memoryview,
        latched: bool = False,
    ) -> None:
        """A topic is played back reliably, which reaches any subscriber, and `latched` if so."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=typestore(), offered_qos_profiles=[_qos(latched)]
            )
        self._writer.write(self._connections[topic], received_ns, cdr)

    def close(self) -> None:
        self._writer.close()
