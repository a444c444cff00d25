"""pip reads pyproject.toml, and colcon each package's own files. They must agree."""

import ast
import glob
import os
import platform
import re
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import tomllib

from nvm_perception.files.user_files import read_yaml

SOURCES = Path(__file__).parents[2]
ROOT = SOURCES.parents[1]
PACKAGES = sorted(path.parent for path in SOURCES.glob("*/package.xml"))
ROS = ("rclpy", "launch", "launch_ros", "ament_index_python", *(path.name for path in PACKAGES))
# Each was looked up in ros/rosdistro, for Jazzy and Humble. Look a new one up there first.
ROSDEP_KEYS = {
    *("ament_index_python", "launch", "launch_ros", "rclpy", "realsense2_camera"),
    *("robot_state_publisher", "builtin_interfaces", "rcl_interfaces", "std_srvs"),
    "visualization_msgs",
    *(f"{n}_msgs" for n in ("diagnostic", "geometry", "nav", "rosgraph", "sensor", "std", "tf2")),
    *(
        f"python3-{n}"
        for n in ("hypothesis", "numpy", "opencv", "pil", "pytest", "rich", "ruamel.yaml")
    ),
}
FROM_APT = {"opencv-python-headless": "python3-opencv", "pillow": "python3-pil"}


def names_in(requirements):
    return {re.match(r"[\w.-]*", line)[0] for line in requirements} - {""}


def test_both_routes_give_the_same_commands(monkeypatch):
    declared = []
    monkeypatch.setattr(
        "setuptools.setup", lambda **fields: declared.append(fields["entry_points"])
    )
    for package in PACKAGES:
        runpy.run_path(package / "setup.py")
    by_colcon = {
        (group, line) for own in declared for group, lines in own.items() for line in lines
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = {"console_scripts": project["scripts"], **project["entry-points"]}
    assert by_colcon == {
        (group, f"{k} = {v}") for group, own in groups.items() for k, v in own.items()
    }


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_both_routes_install_every_data_file_even_on_humble(package, monkeypatch):
    """Its setuptools, 59.6, passes each pattern to `glob` without `recursive`."""
    declared = {}
    monkeypatch.setattr("setuptools.setup", declared.update)
    runpy.run_path(package / "setup.py")
    by_pip = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    files = [path for path in (package / package.name).rglob("*") if path.is_file()]
    data = {str(file) for file in files if file.suffix != ".py" and "__pycache__" not in file.parts}
    folders = [file.parent for file in files if file.name == "__init__.py"]
    assert data
    for patterns in (declared["package_data"][""], by_pip["package-data"]["*"]):
        places = [f"{glob.escape(str(folder))}/{each}" for folder in folders for each in patterns]
        assert data <= {file for place in places for file in glob.glob(place)}  # noqa: PTH207


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_a_manifest_lists_the_ros_packages_that_its_code_imports(package):
    files = [*(package / package.name).rglob("*.py"), *package.glob("launch/*.py")]
    imported = set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported.add(getattr(node, "module", node.names[0].name).partition(".")[0])
    of_ros = {
        name for name in imported if name in ROS or name.endswith(("_msgs", "_srvs", "_interfaces"))
    }
    listed = {
        element.text for element in ElementTree.parse(package / "package.xml").iter("exec_depend")
    }
    assert of_ros - {package.name} <= listed


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_rosdep_knows_every_key(package):
    manifest = ElementTree.parse(package / "package.xml").getroot()
    keys = {element.text for element in manifest if element.tag.endswith("depend")}
    assert keys - {path.name for path in PACKAGES} <= ROSDEP_KEYS


def test_the_guide_and_the_image_install_all_that_the_robot_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    by_pip = names_in((ROOT / "docker/robot-requirements.txt").read_text().splitlines())
    assert names_in(project["dependencies"]) - by_pip == FROM_APT.keys()
    manifests = "".join((package / "package.xml").read_text() for package in PACKAGES)
    for key in (*FROM_APT.values(), "python3-ruamel.yaml"):
        assert key in manifests and key in (ROOT / "docs/deploy.md").read_text()


def test_the_images_hold_what_a_go2_and_a_gpu_need():
    """By their recipes. The workflow `images` builds them and imports these packages."""
    robot, train = ((ROOT / f"docker/{n}.Dockerfile").read_text() for n in ("robot", "train"))
    go2 = read_yaml(ROOT / "docker/compose.yaml")["services"]["go2"]
    code = "".join(map(Path.read_text, SOURCES.glob("nvm_control/nvm_control/**/*.py")))
    messages = set(re.findall(r"(unitree_\w+)\.msg", code))
    assert messages and all(name in robot for name in messages)
    assert f"ros-jazzy-{go2['environment']['RMW_IMPLEMENTATION'].replace('_', '-')}" in robot
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    installed = re.search(r"nvm\[(.*)\]", train)[1].split(",")
    assert "numba-cuda" in names_in(line for extra in installed for line in extras[extra])


def test_launch_files_need_nothing_from_pip():
    """`ros2 launch` runs on the system's Python, which cannot see the virtual environment."""
    files = [*SOURCES.glob("*/launch/*.py"), *SOURCES.glob("*/*/nodes/*launch*.py")]
    imports = re.findall(
        r"^from ((?:nvm_|attention_)\S+)", "".join(map(Path.read_text, files)), re.M
    )
    ours = {name for name in imports if "launch" not in name}
    probe = f"import sys, {', '.join(ours)}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", probe], text=True).split())
    assert "nvm_control.robot.spec" in loaded
    assert not loaded & {"onnxruntime", "rosbags", "tyro", "rich", "lz4", "av", "numba", "torch"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere, make uses the sourced ROS")
def test_make_is_deaf_to_a_sourced_ros():
    sourced = {
        "ROS_DISTRO": "humble",
        "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp",
        "AMENT_PREFIX_PATH": "/lab/install/nvm_control:/opt/ros/humble",
        "PYTHONPATH": "/opt/ros/humble/lib/python3.10/site-packages",
        "LD_LIBRARY_PATH": "/lab/install/nvm_control/lib:/opt/ros/humble/lib:/usr/local/cuda/lib64",
        "PATH": f"/opt/ros/humble/bin:/lab/install/nvm_control/bin:{os.defpath}",
    }
    command = ["make", "-s", "--eval", "show: ; @echo $(RUNTIME); env", "show"]
    shown = subprocess.check_output(command, cwd=ROOT, env=sourced, text=True).splitlines()
    assert shown[0] == "demo"
    assert {line for line in shown if line.partition("=")[0] in sourced} == {
        "LD_LIBRARY_PATH=/usr/local/cuda/lib64",
        f"PATH={os.defpath}",
    }
