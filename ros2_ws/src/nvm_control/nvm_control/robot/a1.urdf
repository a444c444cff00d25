<?xml version="1.0"?>
<robot name="a1">
  <link name="trunk">
    <inertial>
      <origin xyz="0 0.0041 -0.0005" />
      <mass value="6.0" />
      <inertia ixx="0.015853" ixy="-3.7e-05" ixz="-6.1e-05" iyy="0.0378" iyz="-2.8e-05" izz="0.045654" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.267 0.194 0.114" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.267 0.194 0.0912" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0125 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.475 0.1 0.1026" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.2937 0.13968 0.114" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.057" rpy="0 0 0" />
      <geometry>
        <box size="0.2136 0.097 0.006" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.1602 0.198 0.0342" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.25 0 -0.01" rpy="0 0 0" />
      <geometry>
        <box size="0.006 0.085 0.0684" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.260474 0 0.0355" rpy="0 0.523599 0" />
      <geometry>
        <box size="0.022 0.09 0.025" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.27 0 0.03" rpy="0 0.523599 0" />
      <geometry>
        <box size="0.002 0.078 0.017" />
      </geometry>
      <material name="1a4073">
        <color rgba="0.1 0.25 0.45 1" />
      </material>
    </visual>
  </link>
  <link name="FR_hip">
    <inertial>
      <origin xyz="-0.003311 -0.000635 3.1e-05" />
      <mass value="0.696" />
      <inertia ixx="0.000469" ixy="9e-06" ixz="0" iyy="0.000807" iyz="0" izz="0.000553" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="-0.03 0 0" rpy="0 1.5708 0" />
      <geometry>
        <cylinder radius="0.0368" length="0.06" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.030775 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.046" length="0.08155" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
  </link>
  <joint name="FR_hip_joint" type="revolute">
    <parent link="trunk" />
    <child link="FR_hip" />
    <origin xyz="0.1805 -0.047 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.802" upper="0.802" effort="33.5" velocity="21.0" />
  </joint>
  <link name="FR_thigh">
    <inertial>
      <origin xyz="-0.003237 0.022327 -0.027326" />
      <mass value="1.013" />
      <inertia ixx="0.005529" ixy="-5e-06" ixz="0.000344" iyy="0.005139" iyz="-2.2e-05" izz="0.001368" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.04692" length="0.0245" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.007625 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.0253" length="0.01525" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0113 0 -0.1" rpy="0 -0.113 0" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0113 0 -0.1" rpy="0 0.113 0" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.2" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.02" length="0.02695" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
  </link>
  <joint name="FR_thigh_joint" type="revolute">
    <parent link="FR_hip" />
    <child link="FR_thigh" />
    <origin xyz="0 -0.0838 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.05" upper="4.19" effort="33.5" velocity="21.0" />
  </joint>
  <link name="FR_calf">
    <inertial>
      <origin xyz="0.006435 0 -0.107388" />
      <mass value="0.166" />
      <inertia ixx="0.002998" ixy="0" ixz="-0.000141" iyy="0.003014" iyz="0" izz="3.2e-05" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <box size="0.016 0.016 0.2" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.009 0 -0.062" rpy="0 2.99744 0" />
      <geometry>
        <cylinder radius="0.0115" length="0.1253" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.018 0 -0.124" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0115" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.009 0 -0.162" rpy="0 2.90904 3.14159" />
      <geometry>
        <cylinder radius="0.009" length="0.0781025" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
  </link>
  <joint name="FR_calf_joint" type="revolute">
    <parent link="FR_thigh" />
    <child link="FR_calf" />
    <origin xyz="0 0 -0.2" />
    <axis xyz="0 1 0" />
    <limit lower="-2.7" upper="-0.916" effort="33.5" velocity="21.0" />
  </joint>
  <link name="FR_foot">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.06" />
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.02" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
  </link>
  <joint name="FR_foot_joint" type="fixed">
    <parent link="FR_calf" />
    <child link="FR_foot" />
    <origin xyz="0 0 -0.2" />
  </joint>
  <link name="FL_hip">
    <inertial>
      <origin xyz="-0.003311 0.000635 3.1e-05" />
      <mass value="0.696" />
      <inertia ixx="0.000469" ixy="-9e-06" ixz="0" iyy="0.000807" iyz="0" izz="0.000553" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="-0.03 0 0" rpy="0 1.5708 0" />
      <geometry>
        <cylinder radius="0.0368" length="0.06" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.030775 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.046" length="0.08155" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
  </link>
  <joint name="FL_hip_joint" type="revolute">
    <parent link="trunk" />
    <child link="FL_hip" />
    <origin xyz="0.1805 0.047 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.802" upper="0.802" effort="33.5" velocity="21.0" />
  </joint>
  <link name="FL_thigh">
    <inertial>
      <origin xyz="-0.003237 -0.022327 -0.027326" />
      <mass value="1.013" />
      <inertia ixx="0.005529" ixy="5e-06" ixz="0.000344" iyy="0.005139" iyz="2.2e-05" izz="0.001368" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.04692" length="0.0245" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.007625 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.0253" length="0.01525" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0113 0 -0.1" rpy="0 -0.113 0" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0113 0 -0.1" rpy="0 0.113 0" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.2" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.02" length="0.02695" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
  </link>
  <joint name="FL_thigh_joint" type="revolute">
    <parent link="FL_hip" />
    <child link="FL_thigh" />
    <origin xyz="0 0.0838 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.05" upper="4.19" effort="33.5" velocity="21.0" />
  </joint>
  <link name="FL_calf">
    <inertial>
      <origin xyz="0.006435 0 -0.107388" />
      <mass value="0.166" />
      <inertia ixx="0.002998" ixy="0" ixz="-0.000141" iyy="0.003014" iyz="0" izz="3.2e-05" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <box size="0.016 0.016 0.2" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.009 0 -0.062" rpy="0 2.99744 0" />
      <geometry>
        <cylinder radius="0.0115" length="0.1253" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.018 0 -0.124" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0115" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.009 0 -0.162" rpy="0 2.90904 3.14159" />
      <geometry>
        <cylinder radius="0.009" length="0.0781025" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
  </link>
  <joint name="FL_calf_joint" type="revolute">
    <parent link="FL_thigh" />
    <child link="FL_calf" />
    <origin xyz="0 0 -0.2" />
    <axis xyz="0 1 0" />
    <limit lower="-2.7" upper="-0.916" effort="33.5" velocity="21.0" />
  </joint>
  <link name="FL_foot">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.06" />
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.02" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
  </link>
  <joint name="FL_foot_joint" type="fixed">
    <parent link="FL_calf" />
    <child link="FL_foot" />
    <origin xyz="0 0 -0.2" />
  </joint>
  <link name="RR_hip">
    <inertial>
      <origin xyz="0.003311 -0.000635 3.1e-05" />
      <mass value="0.696" />
      <inertia ixx="0.000469" ixy="-9e-06" ixz="0" iyy="0.000807" iyz="0" izz="0.000553" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.03 0 0" rpy="0 1.5708 3.14159" />
      <geometry>
        <cylinder radius="0.0368" length="0.06" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.030775 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.046" length="0.08155" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
  </link>
  <joint name="RR_hip_joint" type="revolute">
    <parent link="trunk" />
    <child link="RR_hip" />
    <origin xyz="-0.1805 -0.047 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.802" upper="0.802" effort="33.5" velocity="21.0" />
  </joint>
  <link name="RR_thigh">
    <inertial>
      <origin xyz="-0.003237 0.022327 -0.027326" />
      <mass value="1.013" />
      <inertia ixx="0.005529" ixy="-5e-06" ixz="0.000344" iyy="0.005139" iyz="-2.2e-05" izz="0.001368" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.04692" length="0.0245" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.007625 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.0253" length="0.01525" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0113 0 -0.1" rpy="0 -0.113 0" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0113 0 -0.1" rpy="0 0.113 0" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.2" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.02" length="0.02695" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
  </link>
  <joint name="RR_thigh_joint" type="revolute">
    <parent link="RR_hip" />
    <child link="RR_thigh" />
    <origin xyz="0 -0.0838 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.05" upper="4.19" effort="33.5" velocity="21.0" />
  </joint>
  <link name="RR_calf">
    <inertial>
      <origin xyz="0.006435 0 -0.107388" />
      <mass value="0.166" />
      <inertia ixx="0.002998" ixy="0" ixz="-0.000141" iyy="0.003014" iyz="0" izz="3.2e-05" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <box size="0.016 0.016 0.2" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.009 0 -0.062" rpy="0 2.99744 0" />
      <geometry>
        <cylinder radius="0.0115" length="0.1253" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.018 0 -0.124" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0115" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.009 0 -0.162" rpy="0 2.90904 3.14159" />
      <geometry>
        <cylinder radius="0.009" length="0.0781025" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
  </link>
  <joint name="RR_calf_joint" type="revolute">
    <parent link="RR_thigh" />
    <child link="RR_calf" />
    <origin xyz="0 0 -0.2" />
    <axis xyz="0 1 0" />
    <limit lower="-2.7" upper="-0.916" effort="33.5" velocity="21.0" />
  </joint>
  <link name="RR_foot">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.06" />
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.02" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
  </link>
  <joint name="RR_foot_joint" type="fixed">
    <parent link="RR_calf" />
    <child link="RR_foot" />
    <origin xyz="0 0 -0.2" />
  </joint>
  <link name="RL_hip">
    <inertial>
      <origin xyz="0.003311 0.000635 3.1e-05" />
      <mass value="0.696" />
      <inertia ixx="0.000469" ixy="9e-06" ixz="0" iyy="0.000807" iyz="0" izz="0.000553" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.03 0 0" rpy="0 1.5708 3.14159" />
      <geometry>
        <cylinder radius="0.0368" length="0.06" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.030775 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.046" length="0.08155" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
  </link>
  <joint name="RL_hip_joint" type="revolute">
    <parent link="trunk" />
    <child link="RL_hip" />
    <origin xyz="-0.1805 0.047 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.802" upper="0.802" effort="33.5" velocity="21.0" />
  </joint>
  <link name="RL_thigh">
    <inertial>
      <origin xyz="-0.003237 -0.022327 -0.027326" />
      <mass value="1.013" />
      <inertia ixx="0.005529" ixy="5e-06" ixz="0.000344" iyy="0.005139" iyz="2.2e-05" izz="0.001368" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.04692" length="0.0245" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.007625 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.0253" length="0.01525" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0113 0 -0.1" rpy="0 -0.113 0" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0113 0 -0.1" rpy="0 0.113 0" />
      <geometry>
        <box size="0.034 0.0245 0.2" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.2" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.02" length="0.02695" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
  </link>
  <joint name="RL_thigh_joint" type="revolute">
    <parent link="RL_hip" />
    <child link="RL_thigh" />
    <origin xyz="0 0.0838 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.05" upper="4.19" effort="33.5" velocity="21.0" />
  </joint>
  <link name="RL_calf">
    <inertial>
      <origin xyz="0.006435 0 -0.107388" />
      <mass value="0.166" />
      <inertia ixx="0.002998" ixy="0" ixz="-0.000141" iyy="0.003014" iyz="0" izz="3.2e-05" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <box size="0.016 0.016 0.2" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.009 0 -0.062" rpy="0 2.99744 0" />
      <geometry>
        <cylinder radius="0.0115" length="0.1253" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.018 0 -0.124" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0115" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.009 0 -0.162" rpy="0 2.90904 3.14159" />
      <geometry>
        <cylinder radius="0.009" length="0.0781025" />
      </geometry>
      <material name="29292e">
        <color rgba="0.16 0.16 0.18 1" />
      </material>
    </visual>
  </link>
  <joint name="RL_calf_joint" type="revolute">
    <parent link="RL_thigh" />
    <child link="RL_calf" />
    <origin xyz="0 0 -0.2" />
    <axis xyz="0 1 0" />
    <limit lower="-2.7" upper="-0.916" effort="33.5" velocity="21.0" />
  </joint>
  <link name="RL_foot">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.06" />
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.02" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.02" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
  </link>
  <joint name="RL_foot_joint" type="fixed">
    <parent link="RL_calf" />
    <child link="RL_foot" />
    <origin xyz="0 0 -0.2" />
  </joint>
  <joint name="imu_joint" type="fixed">
    <parent link="trunk" />
    <child link="imu" />
    <origin xyz="0 0 0" />
  </joint>
  <link name="imu" />
  <joint name="head_joint" type="fixed">
    <parent link="trunk" />
    <child link="head" />
    <origin xyz="0.20175 0 0" />
  </joint>
  <link name="head">
    <collision>
      <geometry>
        <box size="0.1365 0.1 0.114" />
      </geometry>
    </collision>
  </link>
</robot>
