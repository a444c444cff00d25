<?xml version="1.0"?>
<robot name="go2">
  <material name="grey">
    <color rgba="0.6 0.6 0.63 1" />
  </material>
  <link name="trunk">
    <inertial>
      <origin xyz="0.021112 0 -0.005366" />
      <mass value="6.921" />
      <inertia ixx="0.02448" ixy="0.000122" ixz="0.001485" iyy="0.098077" iyz="-3.1e-05" izz="0.107" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.3762 0.0935 0.114" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.3762 0.0935 0.114" />
      </geometry>
    </collision>
  </link>
  <link name="FR_hip">
    <inertial>
      <origin xyz="-0.0054 -0.00194 -0.000105" />
      <mass value="0.678" />
      <inertia ixx="0.00048" ixy="3e-06" ixz="1e-06" iyy="0.000884" iyz="1e-06" izz="0.000596" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.092 0.04 0.092" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.034 0.0245 0.213" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 -0.1065" />
      <geometry>
        <box size="0.024 0.024 0.213" />
      </geometry>
    </collision>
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
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <origin xyz="0 0 0" />
      <geometry>
        <sphere radius="0.022" />
      </geometry>
    </collision>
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
    <visual>
      <geometry>
        <box size="0.105 0.1 0.207" />
      </geometry>
      <material name="grey" />
    </visual>
    <collision>
      <geometry>
        <box size="0.105 0.1 0.207" />
      </geometry>
    </collision>
  </link>
</robot>
