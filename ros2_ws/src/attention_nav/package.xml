<?xml version="1.0"?>
<package format="3">
  <name>attention_nav</name>
  <version>0.1.0</version>
  <description>A tiny self-attention agent that navigates mazes, and steers the A1.</description>
  <maintainer email="nvm@example.invalid">The NVM project</maintainer>
  <license>Apache-2.0</license>

  <!-- From pip, as pyproject.toml pins them: pillow-heif and tyro; to train, the extra `train`. -->
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>nvm_perception</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
