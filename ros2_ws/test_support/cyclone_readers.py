"""Depth with two readers on Cyclone DDS. Run it in `unshare -rn`: it prints the cable's bytes."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

from cyclonedds.core import Policy, Qos
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import IdlStruct
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from nvm_perception.ros.discovery import discovery_variables

FRAMES, FRAME_BYTES = 10, 50_000
QOS = Qos(Policy.Reliability.Reliable(10**9), Policy.History.KeepAll)


@dataclass
class Image(IdlStruct, typename="Image"):
    data: str


def endpoint(kind):
    participant = DomainParticipant()
    return kind(participant, Topic(participant, "depth", Image), QOS)


def read():
    reader, count = endpoint(DataReader), 0
    while count < FRAMES:
        count += len(reader.take(FRAMES))
        time.sleep(0.01)


def write(reach):
    for words in (
        "link set lo up",
        "link add cable type veth peer name robot",
        "addr add 10.77.0.1/24 dev cable",
        "link set robot up",
        "link set cable up",
    ):
        subprocess.run(["ip", *words.split()], check=True)
    os.environ["RMW_IMPLEMENTATION"] = "rmw_cyclonedds_cpp"
    os.environ.update(discovery_variables(reach))
    readers = [subprocess.Popen([sys.executable, __file__]) for _ in range(2)]
    writer = endpoint(DataWriter)
    while len(writer.get_matched_subscriptions()) < len(readers):
        time.sleep(0.05)
    for _ in range(FRAMES):
        writer.write(Image("x" * FRAME_BYTES))
    assert not any(reader.wait() for reader in readers)
    [cable] = json.loads(subprocess.check_output(["ip", "-s", "-j", "link", "show", "cable"]))
    print(cable["stats64"]["tx"]["bytes"])


if __name__ == "__main__":
    signal.alarm(60)
    write(sys.argv[1]) if sys.argv[1:] else read()
