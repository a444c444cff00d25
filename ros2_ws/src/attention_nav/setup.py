from setuptools import find_packages, setup

setup(
    name="attention_nav",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"": ["weights/*"]},
    data_files=[
        ("bin", ["bin/attention-nav"]),
        ("share/ament_index/resource_index/packages", ["resource/attention_nav"]),
        ("share/attention_nav", ["package.xml"]),
        ("share/attention_nav/launch", ["launch/navigate.launch.py"]),
    ],
    entry_points={
        "console_scripts": [
            "attention-nav = attention_nav.cli:main",
            "attention_nav = attention_nav.nodes.attention_nav:main",
        ],
        "attention_nav.commands": [
            "bench = attention_nav.commands.bench:Bench",
            "evaluate = attention_nav.commands.evaluate:Evaluate",
            "sweep = attention_nav.commands.train:Sweep",
            "train = attention_nav.commands.train:Train",
            "view = attention_nav.commands.view:View",
        ],
    },
)
