from setuptools import find_packages, setup

setup(
    name="nvm_perception",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"": ["*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/nvm_perception"]),
        ("share/nvm_perception", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "depth_buffer = nvm_perception.nodes.depth_buffer:main",
            "nvm_inference = nvm_perception.nodes.nvm_inference:main",
        ],
    },
)
