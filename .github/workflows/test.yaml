name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  wheels:
    runs-on: ubuntu-24.04
    container:
      image: python:3.11-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  jazzy:
    runs-on: ubuntu-24.04
    container:
      image: ros:jazzy-ros-base
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          apt-get update
          apt-get install -y python3-venv ros-jazzy-cv-bridge
          python3 -m venv --system-site-packages .venv
          .venv/bin/pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
          .venv/bin/pip install 'numpy<2' -e '.[train,dev]'
      - name: Build with colcon, and test with the launch files
        run: |
          source /opt/ros/jazzy/setup.bash
          (cd ros2_ws && ../.venv/bin/python -m colcon build)
          source ros2_ws/install/setup.bash
          .venv/bin/pytest

  runtime-on-python-3-10:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.10"}
      - run: pip install 'numpy<2' -e '.[dev]'
      - run: pytest ros2_ws/src/nvm_perception ros2_ws/src/nvm_control

  images:
    strategy:
      matrix:
        include:
          - {image: robot, runner: ubuntu-24.04}
          - {image: robot, runner: ubuntu-24.04-arm}
          - {image: train, runner: ubuntu-24.04}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: docker build -f docker/${{ matrix.image }}.Dockerfile -t nvm .
      - run: docker run --rm nvm nvm --help
      - if: matrix.image == 'robot'
        run: >-
          docker run --rm -e RMW_IMPLEMENTATION=rmw_cyclonedds_cpp nvm
          python -c 'import rclpy, unitree_api.msg, unitree_go.msg; rclpy.init()'
      - if: matrix.image == 'train'
        run: docker run --rm nvm python -c 'import numba_cuda'
