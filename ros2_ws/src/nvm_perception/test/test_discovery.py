import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import programs
import pytest

from nvm_perception.errors import InputError
from nvm_perception.ros.discovery import discovery_variables

alone = pytest.mark.flaky(reruns=0)  # Under other tests' load, a node may be heard too late.


def on_a_cable(script, reach):
    probe = ["unshare", "-rn", "ip", "link", "add", "type", "veth"]
    if not shutil.which("ip") or subprocess.run(probe).returncode:
        pytest.skip("needs iproute2, and leave to make network namespaces")
    file = Path(programs.__file__).with_name(script)
    done = programs.run("-rn", sys.executable, file, reach, program=["unshare"])
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def heard_across_a_cable(reach, tmp_path, monkeypatch):
    """Whom our node hears, and whom a node with ROS's own LOCALHOST does."""
    pytest.importorskip("rclpy")
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    return {name: set(heard) for name, heard in on_a_cable("dds_hosts.py", reach).items()}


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


@pytest.mark.parametrize("reach", ["cable", "subnet"])
def test_a_second_reader_on_cyclone_puts_no_depth_on_the_robot_s_cable(reach):
    pytest.importorskip("cyclonedds", reason="needs the extra `messages`")
    assert on_a_cable("cyclone_readers.py", reach) < 50_000  # Bytes, of 500,000 published.


def test_a_shell_takes_our_bounds_from_nvm_env():
    """Jazzy's setup script has opened the subnet."""
    script = f'eval "$({shlex.join(programs.NVM)} env)"; env'
    sourced = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    sourced["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    shown = programs.run("-c", script, program=["bash"], env=sourced).stdout.splitlines()
    assert {f"{k}={v}" for k, v in discovery_variables("localhost").items()} <= set(shown)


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


def test_localhost_on_cyclone_drops_the_interface_that_a_shell_was_given(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    monkeypatch.setenv("CYCLONEDDS_URI", discovery_variables("lo")["CYCLONEDDS_URI"])
    assert (os.environ | discovery_variables("localhost"))["CYCLONEDDS_URI"] == ""


def test_a_misspelt_reach_lists_the_interfaces():
    with pytest.raises(InputError, match=r"or an interface: .*lo"):
        discovery_variables("locahost")
