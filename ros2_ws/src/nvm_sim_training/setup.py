from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="nvm_sim_training",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"": ["weights/*", "weights/*/*", "scenes/*", "*.yaml", "*/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/nvm_sim_training"]),
        ("share/nvm_sim_training", ["package.xml"]),
        ("share/nvm_sim_training/launch", [str(path) for path in Path("launch").glob("*.py")]),
    ],
    entry_points={
        "nvm.memories": [
            "baselines = nvm_sim_training.networks.paper.baselines:BASELINES",
            "field = nvm_sim_training.networks.voxel_memory:VoxelMemory",
            "maps = nvm_sim_training.networks.paper_maps.memories:MEMORIES",
            "metric = nvm_sim_training.networks.metric_memory:MetricMemory",
            "paper = nvm_sim_training.networks.paper.volume_memory:VolumeMemory",
        ],
        "nvm.terrains": [
            "benchmark = nvm_sim_training.terrain.generators:GENERATORS",
        ],
        "nvm.simulators": [
            "rounds = nvm_sim_training.demo.rounds:RoundSimulator",
        ],
        "nvm.rewards": [
            "ours = nvm_sim_training.env.rewards:REWARDS",
        ],
        "console_scripts": [
            "a1_emulator = nvm_sim_training.nodes.a1_emulator:main",
            "a1_sim = nvm_sim_training.nodes.a1_sim:main",
            "go2_emulator = nvm_sim_training.nodes.go2_emulator:main",
        ],
        "attention_nav.commands": ["demo = nvm_sim_training.commands.maze_demo:MazeDemo"],
        "nvm.commands": [
            "bench = nvm_sim_training.commands.bench:Bench",
            "compare = nvm_sim_training.commands.compare:Compare",
            "course = nvm_sim_training.commands.course:CheckCourse",
            "demo = nvm_sim_training.commands.demo:Demo",
            "drive = nvm_sim_training.commands.drive:DriveCommand",
            "emulate = nvm_sim_training.commands.emulate:Emulate",
            "envelope = nvm_sim_training.commands.envelope:Envelope",
            "evaluate = nvm_sim_training.commands.evaluate:Evaluate",
            "export = nvm_sim_training.commands.export:Export",
            "reconstruct = nvm_sim_training.commands.reconstruct:Reconstruct",
            "robot = nvm_sim_training.commands.robot:DescribeRobot",
            "stress = nvm_sim_training.commands.stress:Stress",
            "train = nvm_sim_training.commands.train:Train",
        ],
    },
)
