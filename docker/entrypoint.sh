#!/bin/bash
set -e
source /opt/nvm/install/setup.bash
# For `ros2` commands. Our own nodes go by NVM_DISCOVERY.
export ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET
[ "${NVM_DISCOVERY:-localhost}" != localhost ] || ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
exec "$@"
