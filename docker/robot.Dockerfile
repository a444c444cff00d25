# The robot's nodes on ROS 2 Jazzy, for amd64 and arm64. Build it from the repository's root.
FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/nvm
COPY ros2_ws/src/attention_nav src/attention_nav
COPY ros2_ws/src/nvm_control src/nvm_control
COPY ros2_ws/src/nvm_perception src/nvm_perception

# ROS's repository keeps only the newest build of a package, so apt versions cannot be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
        ros-jazzy-rmw-cyclonedds-cpp ros-jazzy-rosidl-generator-dds-idl \
    && rosdep update --rosdistro jazzy \
    && rosdep install --from-paths src --ignore-src --rosdistro jazzy -t exec -y \
    && rm -rf /var/lib/apt/lists/*

# NumPy stays at 1, which Jazzy's own modules are built against.
COPY docker/robot-requirements.txt .
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -r robot-requirements.txt
ENV PATH=/opt/venv/bin:$PATH

# The Go2's messages.
RUN git clone --depth 1 --branch v0.3.0 https://github.com/unitreerobotics/unitree_ros2 /tmp/unitree \
    && mv /tmp/unitree/cyclonedds_ws/src/unitree/{unitree_api,unitree_go} src \
    && rm -r /tmp/unitree

# hadolint ignore=SC1091
RUN . /opt/ros/jazzy/setup.bash && python -m colcon build --cmake-args -DBUILD_TESTING=OFF \
    && rm -r build log
COPY docker/entrypoint.sh /
WORKDIR /data
ENTRYPOINT ["/entrypoint.sh"]
CMD ["ros2", "launch", "nvm_control", "a1_real.launch.py"]
