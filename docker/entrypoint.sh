#!/bin/bash
set -e
source /opt/nvm/install/setup.bash
# So that `ros2` commands reach our nodes, and nothing that our nodes do not.
bounds=$(nvm env)
eval "$bounds"
exec "$@"
