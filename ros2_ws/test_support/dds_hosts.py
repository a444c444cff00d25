"""Two hosts on a cable of their own. Run it in `unshare -rn`: it prints who heard the other."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

OURS, THEIRS = "10.77.0.1", "10.77.0.2"
# Without shared memory, which the two would otherwise have in common.
STRANGER = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}


def node(role, reach=""):
    """Says its role on a topic, and prints each role that it hears."""
    import rclpy
    from rclpy.executors import ExternalShutdownException
    from std_msgs.msg import String

    from nvm_perception.ros.discovery import discovery_variables

    os.environ.update(discovery_variables(reach) if reach else {})
    rclpy.init()
    own, heard = rclpy.create_node(role), {role}

    def hear(message):
        if message.data not in heard:
            heard.add(message.data)
            print(message.data, flush=True)

    own.create_subscription(String, "roles", hear, 10)
    publisher = own.create_publisher(String, "roles", 10)
    own.create_timer(0.1, lambda: publisher.publish(String(data=role)))
    with suppress(ExternalShutdownException):
        rclpy.spin(own)


def main():
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("a node heard nobody"))
    signal.alarm(30)
    with ExitStack() as stack:

        def start(*command, **variables):
            kept = {k: v for k, v in os.environ.items() if not k.startswith(("FAST", "ROS_AUTO"))}
            process = subprocess.Popen(
                command, env=kept | variables, stdout=subprocess.PIPE, text=True
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        host = start("unshare", "-n", "sh", "-c", "ip link set lo up; echo; exec sleep 600")
        host.stdout.readline()
        there = ["nsenter", "-n", "-t", str(host.pid)]
        for where, words in (
            ([], "link set lo up"),
            ([], f"link add ours type veth peer name theirs netns {host.pid}"),
            ([], f"addr add {OURS}/24 dev ours"),
            ([], "link set ours up"),
            ([], "link add spare type veth peer name unused"),
            ([], "addr add 10.78.0.1/24 dev spare"),
            ([], "link set unused up"),
            ([], "link set spare up"),
            (there, f"addr add {THEIRS}/24 dev theirs"),
            (there, "link set theirs up"),
        ):
            subprocess.run([*where, "ip", *words.split()], check=True)
        # The kernel takes up to a second to call a link running, and Fast DDS looks only once.
        for where, link in (([], "ours"), ([], "spare"), (there, "theirs")):
            while b"state UP" not in subprocess.check_output([*where, "ip", "link", "show", link]):
                time.sleep(0.05)
        program, reach = [sys.executable, __file__], sys.argv[1]
        nodes = {"ours": start(*program, "node", "ours", reach)}
        # As `ros2 topic` would run on our computer, with ROS's own idea of localhost.
        nodes["tool"] = start(*program, "node", "tool", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        first = nodes["ours"].stdout.readline()
        peers = {"ROS_STATIC_PEERS": OURS} if reach in ("localhost", "spare") else {}
        stranger = start(*there, *program, "node", "stranger", **STRANGER, **peers)
        stranger.stdout.readline()
        time.sleep(2)
        for process in nodes.values():
            process.terminate()
        heard = {name: process.stdout.read().split() for name, process in nodes.items()}
        heard["ours"].append(first.strip())
        print(json.dumps(heard))


if __name__ == "__main__":
    node(*sys.argv[2:]) if sys.argv[1] == "node" else main()
