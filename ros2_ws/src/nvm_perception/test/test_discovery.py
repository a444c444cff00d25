import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import programs
import pytest

from nvm_perception.errors import InputError
from nvm_perception.ros.discovery import discovery_variables

alone = pytest.mark.flaky(reruns=0)  # Under other tests' load, a node may be heard too late.


def heard_across_a_cable(reach, tmp_path, monkeypatch):
    """Whom our node hears, and whom a node with ROS's own LOCALHOST does."""
    pytest.importorskip("rclpy")
    probe = ["unshare", "-rn", "ip", "link", "add", "type", "veth"]
    if not shutil.which("ip") or subprocess.run(probe).returncode:
        pytest.skip("needs iproute2, and leave to make network namespaces")
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    hosts = Path(programs.__file__).with_name("dds_hosts.py")
    done = programs.run("-rn", sys.executable, hosts, reach, program=["unshare"])
    assert done.returncode == 0, done.stderr
    return {name: set(heard) for name, heard in json.loads(done.stdout).items()}


@alone
@pytest.mark.parametrize("reach", ["localhost", pytest.param("spare", marks=pytest.mark.slow)])
def test_a_host_that_names_us_as_its_peer_is_kept_out(reach, tmp_path, monkeypatch):
    heard = heard_across_a_cable(reach, tmp_path, monkeypatch)
    assert heard == {"ours": {"tool"}, "tool": {"ours", "stranger"}}


@alone
@pytest.mark.slow
@pytest.mark.parametrize("reach", ["ours", "subnet"])
def test_a_host_is_heard_where_discovery_was_opened(reach, tmp_path, monkeypatch):
    assert heard_across_a_cable(reach, tmp_path, monkeypatch)["ours"] == {"tool", "stranger"}


@pytest.mark.parametrize("reach", ["localhost", "lo", "subnet"])
def test_our_nodes_use_no_shared_memory_whose_checks_stall_a_sender(reach, tmp_path, monkeypatch):
    pytest.importorskip("rclpy")
    if reach == "subnet" and not os.environ.get("NVM_LOOPBACK_ONLY"):
        pytest.skip("needs a network namespace with loopback alone")
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    node = "import rclpy; rclpy.init(); n = rclpy.create_node('n'); print(open(MAPS).read())"
    program = [sys.executable, "-c", f"MAPS = '/proc/self/maps'; {node}"]
    mapped = programs.run(program=program, env=os.environ | discovery_variables(reach)).stdout
    assert "libfastrtps" in mapped
    assert "/dev/shm/fastrtps" not in mapped


def test_opening_the_subnet_drops_our_bounds_and_keeps_a_user_s_profile(tmp_path, monkeypatch):
    name = "FASTRTPS_DEFAULT_PROFILES_FILE"
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    monkeypatch.setenv(name, discovery_variables("localhost")[name])
    assert "WhiteList" not in Path(discovery_variables("Subnet")[name]).read_text()
    monkeypatch.setenv(name, "/etc/lab.xml")
    assert name not in discovery_variables("subnet")


def test_a_misspelt_reach_lists_the_interfaces():
    with pytest.raises(InputError, match=r"or an interface: .*lo"):
        discovery_variables("locahost")
