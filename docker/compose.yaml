# docker compose -f docker/compose.yaml up robot
# NVM_DISCOVERY=enp3s0 docker compose -f docker/compose.yaml up go2
# docker compose -f docker/compose.yaml run --rm train nvm train teacher
services:
  robot:
    profiles: [robot]
    build: {context: .., dockerfile: docker/robot.Dockerfile}
    network_mode: host
    # The camera changes its device number whenever it resets, so all of /dev is shown.
    volumes: ["/dev:/dev", "../runs:/data"]
    device_cgroup_rules: ["c 81:* rmw", "c 189:* rmw"]  # Video and USB.
    ulimits: {rtprio: 30}  # The bridge and the policy ask for real-time priority.
    # On SIGINT the robot lies down. On stairs it waits to be driven off, which must fit the grace.
    stop_signal: SIGINT
    stop_grace_period: 10m
  go2:
    extends: robot
    environment:
      NVM_DISCOVERY: ${NVM_DISCOVERY:-localhost}  # The interface of the robot's cable.
      RMW_IMPLEMENTATION: rmw_cyclonedds_cpp
    command: ros2 launch nvm_control go2_real.launch.py interface:=${NVM_DISCOVERY:-localhost}
  train:
    profiles: [train]
    build: {context: .., dockerfile: docker/train.Dockerfile}
    volumes: ["../runs:/data"]
    stop_grace_period: 60s
  train-gpu:
    extends: train
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
