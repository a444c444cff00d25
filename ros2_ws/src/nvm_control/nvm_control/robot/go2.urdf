<?xml version="1.0"?>
<robot name="go2">
  <link name="trunk">
    <inertial>
      <origin xyz="0.021112 0 -0.005366" />
      <mass value="6.921" />
      <inertia ixx="0.02448" ixy="0.000122" ixz="0.001485" iyy="0.098077" iyz="-3.1e-05" izz="0.107" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.3762 0.0935 0.114" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.1862 0.08 0.114" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.063" rpy="0 0 0" />
      <geometry>
        <box size="0.13965 0.07 0.012" />
      </geometry>
      <material name="45474f">
        <color rgba="0.27 0.28 0.31 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0372 0 0.015" rpy="0 1.54955 0" />
      <geometry>
        <cylinder radius="0.05" length="0.470706" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.1981 0 0.01" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.05" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.2725 0 0.02" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.055" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.3005 0 0.02" rpy="0 1.5708 0" />
      <geometry>
        <cylinder radius="0.022" length="0.056" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.2865 0 -0.03" rpy="0 3.00904 0" />
      <geometry>
        <cylinder radius="0.038" length="0.060531" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.2905 0 -0.065" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.036" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.04 0" rpy="0 1.5708 0" />
      <geometry>
        <cylinder radius="0.057" length="0.1862" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0931 -0.04 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.057" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0931 -0.04 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.057" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.04 0" rpy="0 1.5708 0" />
      <geometry>
        <cylinder radius="0.057" length="0.1862" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0931 0.04 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.057" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0931 0.04 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.057" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.320474 0 0.0905" rpy="0 0.523599 0" />
      <geometry>
        <box size="0.022 0.09 0.025" />
      </geometry>
      <material name="9ea1a8">
        <color rgba="0.62 0.63 0.66 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.33 0 0.085" rpy="0 0.523599 0" />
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
      <origin xyz="-0.0054 -0.00194 -0.000105" />
      <mass value="0.678" />
      <inertia ixx="0.00048" ixy="3e-06" ixz="1e-06" iyy="0.000884" iyz="1e-06" izz="0.000596" />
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
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.036625 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.046" length="0.09325" />
      </geometry>
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
  </link>
  <joint name="FR_hip_joint" type="revolute">
    <parent link="trunk" />
    <child link="FR_hip" />
    <origin xyz="0.1934 -0.0465 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1" />
  </joint>
  <link name="FR_thigh">
    <inertial>
      <origin xyz="-0.00374 0.0223 -0.0327" />
      <mass value="1.152" />
      <inertia ixx="0.00584" ixy="-8.7e-05" ixz="-0.000289" iyy="0.0058" iyz="-0.000808" izz="0.00103" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.04692" length="0.0245" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.007625 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.0253" length="0.01525" />
      </geometry>
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0111375 0 -0.1065" rpy="0 -0.104577 0" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0111375 0 -0.1065" rpy="0 0.104577 0" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.213" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.02" length="0.02695" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
  </link>
  <joint name="FR_thigh_joint" type="revolute">
    <parent link="FR_hip" />
    <child link="FR_thigh" />
    <origin xyz="0 -0.0955 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.5708" upper="3.4907" effort="23.7" velocity="30.1" />
  </joint>
  <link name="FR_calf">
    <inertial>
      <origin xyz="0.00548 0.000975 -0.115" />
      <mass value="0.154" />
      <inertia ixx="0.00108" ixy="0" ixz="1.7e-05" iyy="0.0011" iyz="-8e-06" izz="3.3e-05" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.009 0 -0.06603" rpy="0 3.00613 0" />
      <geometry>
        <cylinder radius="0.0115" length="0.133281" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.018 0 -0.13206" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0115" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.009 0 -0.17253" rpy="0 2.92277 3.14159" />
      <geometry>
        <cylinder radius="0.009" length="0.0829173" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="FR_calf_joint" type="revolute">
    <parent link="FR_thigh" />
    <child link="FR_calf" />
    <origin xyz="0 0 -0.213" />
    <axis xyz="0 1 0" />
    <limit lower="-2.7227" upper="-0.83776" effort="35.55" velocity="15.7" />
  </joint>
  <link name="FR_foot">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.04" />
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
  </link>
  <joint name="FR_foot_joint" type="fixed">
    <parent link="FR_calf" />
    <child link="FR_foot" />
    <origin xyz="0 0 -0.213" />
  </joint>
  <link name="FL_hip">
    <inertial>
      <origin xyz="-0.0054 0.00194 -0.000105" />
      <mass value="0.678" />
      <inertia ixx="0.00048" ixy="-3e-06" ixz="1e-06" iyy="0.000884" iyz="-1e-06" izz="0.000596" />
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
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.036625 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.046" length="0.09325" />
      </geometry>
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
  </link>
  <joint name="FL_hip_joint" type="revolute">
    <parent link="trunk" />
    <child link="FL_hip" />
    <origin xyz="0.1934 0.0465 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1" />
  </joint>
  <link name="FL_thigh">
    <inertial>
      <origin xyz="-0.00374 -0.0223 -0.0327" />
      <mass value="1.152" />
      <inertia ixx="0.00584" ixy="8.7e-05" ixz="-0.000289" iyy="0.0058" iyz="0.000808" izz="0.00103" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.04692" length="0.0245" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.007625 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.0253" length="0.01525" />
      </geometry>
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0111375 0 -0.1065" rpy="0 -0.104577 0" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0111375 0 -0.1065" rpy="0 0.104577 0" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.213" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.02" length="0.02695" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
  </link>
  <joint name="FL_thigh_joint" type="revolute">
    <parent link="FL_hip" />
    <child link="FL_thigh" />
    <origin xyz="0 0.0955 0" />
    <axis xyz="0 1 0" />
    <limit lower="-1.5708" upper="3.4907" effort="23.7" velocity="30.1" />
  </joint>
  <link name="FL_calf">
    <inertial>
      <origin xyz="0.00548 -0.000975 -0.115" />
      <mass value="0.154" />
      <inertia ixx="0.00108" ixy="0" ixz="1.7e-05" iyy="0.0011" iyz="8e-06" izz="3.3e-05" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.009 0 -0.06603" rpy="0 3.00613 0" />
      <geometry>
        <cylinder radius="0.0115" length="0.133281" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.018 0 -0.13206" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0115" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.009 0 -0.17253" rpy="0 2.92277 3.14159" />
      <geometry>
        <cylinder radius="0.009" length="0.0829173" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="FL_calf_joint" type="revolute">
    <parent link="FL_thigh" />
    <child link="FL_calf" />
    <origin xyz="0 0 -0.213" />
    <axis xyz="0 1 0" />
    <limit lower="-2.7227" upper="-0.83776" effort="35.55" velocity="15.7" />
  </joint>
  <link name="FL_foot">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.04" />
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
  </link>
  <joint name="FL_foot_joint" type="fixed">
    <parent link="FL_calf" />
    <child link="FL_foot" />
    <origin xyz="0 0 -0.213" />
  </joint>
  <link name="RR_hip">
    <inertial>
      <origin xyz="0.0054 -0.00194 -0.000105" />
      <mass value="0.678" />
      <inertia ixx="0.00048" ixy="-3e-06" ixz="-1e-06" iyy="0.000884" iyz="1e-06" izz="0.000596" />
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
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.036625 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.046" length="0.09325" />
      </geometry>
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
  </link>
  <joint name="RR_hip_joint" type="revolute">
    <parent link="trunk" />
    <child link="RR_hip" />
    <origin xyz="-0.1934 -0.0465 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1" />
  </joint>
  <link name="RR_thigh">
    <inertial>
      <origin xyz="-0.00374 0.0223 -0.0327" />
      <mass value="1.152" />
      <inertia ixx="0.00584" ixy="-8.7e-05" ixz="-0.000289" iyy="0.0058" iyz="-0.000808" izz="0.00103" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.04692" length="0.0245" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.007625 0" rpy="0 1.5708 -1.5708" />
      <geometry>
        <cylinder radius="0.0253" length="0.01525" />
      </geometry>
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0111375 0 -0.1065" rpy="0 -0.104577 0" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0111375 0 -0.1065" rpy="0 0.104577 0" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.213" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.02" length="0.02695" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
  </link>
  <joint name="RR_thigh_joint" type="revolute">
    <parent link="RR_hip" />
    <child link="RR_thigh" />
    <origin xyz="0 -0.0955 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.5236" upper="4.5379" effort="23.7" velocity="30.1" />
  </joint>
  <link name="RR_calf">
    <inertial>
      <origin xyz="0.00548 0.000975 -0.115" />
      <mass value="0.154" />
      <inertia ixx="0.00108" ixy="0" ixz="1.7e-05" iyy="0.0011" iyz="-8e-06" izz="3.3e-05" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.009 0 -0.06603" rpy="0 3.00613 0" />
      <geometry>
        <cylinder radius="0.0115" length="0.133281" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.018 0 -0.13206" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0115" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.009 0 -0.17253" rpy="0 2.92277 3.14159" />
      <geometry>
        <cylinder radius="0.009" length="0.0829173" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="RR_calf_joint" type="revolute">
    <parent link="RR_thigh" />
    <child link="RR_calf" />
    <origin xyz="0 0 -0.213" />
    <axis xyz="0 1 0" />
    <limit lower="-2.7227" upper="-0.83776" effort="35.55" velocity="15.7" />
  </joint>
  <link name="RR_foot">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.04" />
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
  </link>
  <joint name="RR_foot_joint" type="fixed">
    <parent link="RR_calf" />
    <child link="RR_foot" />
    <origin xyz="0 0 -0.213" />
  </joint>
  <link name="RL_hip">
    <inertial>
      <origin xyz="0.0054 0.00194 -0.000105" />
      <mass value="0.678" />
      <inertia ixx="0.00048" ixy="3e-06" ixz="-1e-06" iyy="0.000884" iyz="-1e-06" izz="0.000596" />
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
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.036625 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.046" length="0.09325" />
      </geometry>
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
  </link>
  <joint name="RL_hip_joint" type="revolute">
    <parent link="trunk" />
    <child link="RL_hip" />
    <origin xyz="-0.1934 0.0465 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1" />
  </joint>
  <link name="RL_thigh">
    <inertial>
      <origin xyz="-0.00374 -0.0223 -0.0327" />
      <mass value="1.152" />
      <inertia ixx="0.00584" ixy="8.7e-05" ixz="-0.000289" iyy="0.0058" iyz="0.000808" izz="0.00103" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.04692" length="0.0245" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.007625 0" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.0253" length="0.01525" />
      </geometry>
      <material name="9ea6b2">
        <color rgba="0.62 0.65 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.0111375 0 -0.1065" rpy="0 -0.104577 0" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.0111375 0 -0.1065" rpy="0 0.104577 0" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 -0.213" rpy="0 1.5708 1.5708" />
      <geometry>
        <cylinder radius="0.02" length="0.02695" />
      </geometry>
      <material name="b8bfcc">
        <color rgba="0.72 0.75 0.8 1" />
      </material>
    </visual>
  </link>
  <joint name="RL_thigh_joint" type="revolute">
    <parent link="RL_hip" />
    <child link="RL_thigh" />
    <origin xyz="0 0.0955 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.5236" upper="4.5379" effort="23.7" velocity="30.1" />
  </joint>
  <link name="RL_calf">
    <inertial>
      <origin xyz="0.00548 -0.000975 -0.115" />
      <mass value="0.154" />
      <inertia ixx="0.00108" ixy="0" ixz="1.7e-05" iyy="0.0011" iyz="8e-06" izz="3.3e-05" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0.009 0 -0.06603" rpy="0 3.00613 0" />
      <geometry>
        <cylinder radius="0.0115" length="0.133281" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.018 0 -0.13206" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.0115" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.009 0 -0.17253" rpy="0 2.92277 3.14159" />
      <geometry>
        <cylinder radius="0.009" length="0.0829173" />
      </geometry>
      <material name="8c94a1">
        <color rgba="0.55 0.58 0.63 1" />
      </material>
    </visual>
  </link>
  <joint name="RL_calf_joint" type="revolute">
    <parent link="RL_thigh" />
    <child link="RL_calf" />
    <origin xyz="0 0 -0.213" />
    <axis xyz="0 1 0" />
    <limit lower="-2.7227" upper="-0.83776" effort="35.55" velocity="15.7" />
  </joint>
  <link name="RL_foot">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.04" />
      <inertia ixx="9.6e-06" ixy="0" ixz="0" iyy="9.6e-06" iyz="0" izz="9.6e-06" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
      <material name="17171a">
        <color rgba="0.09 0.09 0.1 1" />
      </material>
    </visual>
  </link>
  <joint name="RL_foot_joint" type="fixed">
    <parent link="RL_calf" />
    <child link="RL_foot" />
    <origin xyz="0 0 -0.213" />
  </joint>
  <joint name="imu_joint" type="fixed">
    <parent link="trunk" />
    <child link="imu" />
    <origin xyz="-0.02557 0 0.04232" />
  </joint>
  <link name="imu" />
  <joint name="head_joint" type="fixed">
    <parent link="trunk" />
    <child link="head" />
    <origin xyz="0.2875 0 -0.0035" />
  </joint>
  <link name="head">
    <collision>
      <geometry>
        <box size="0.105 0.1 0.207" />
      </geometry>
    </collision>
  </link>
</robot>
