from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="nvm_control",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    # Humble's setuptools reads `**` as `*`.
    package_data={"": ["weights/*", "weights/*/*", "page/*", "*.urdf", "*.yaml"]},
    data_files=[
        ("bin", ["bin/nvm"]),
        ("share/ament_index/resource_index/packages", ["resource/nvm_control"]),
        ("share/nvm_control", ["package.xml"]),
        ("share/nvm_control/launch", [str(path) for path in Path("launch").glob("*.py")]),
        ("share/nvm_control/config", [str(path) for path in Path("config").glob("*.yaml")]),
        ("share/nvm_control/rviz", ["rviz/nvm.rviz"]),
        ("share/nvm_control/urdf", [str(path) for path in Path("nvm_control").rglob("*.urdf")]),
    ],
    entry_points={
        "console_scripts": [
            "a1_bridge = nvm_control.nodes.a1_bridge:main",
            "go2_bridge = nvm_control.nodes.go2_bridge:main",
            "nvm = nvm_control.cli:main",
            "nvm_markers = nvm_control.nodes.markers:main",
            "nvm_player = nvm_control.nodes.player:main",
            "nvm_recorder = nvm_control.nodes.recorder:main",
            "nvm_round = nvm_control.nodes.round:main",
            "policy = nvm_control.nodes.policy:main",
        ],
        "nvm.commands": [
            "doctor = nvm_control.commands.doctor:Doctor",
            "env = nvm_control.commands.env:Env",
            "replay = nvm_control.commands.replay:Replay",
            "round = nvm_control.commands.round:Rounds",
            "view = nvm_control.commands.view:View",
        ],
        "nvm.policies": [
            "find = nvm_control.policy.policy:find_policy",
            "shipped = nvm_control.policy.policy:SHIPPED_POLICY",
        ],
    },
)
