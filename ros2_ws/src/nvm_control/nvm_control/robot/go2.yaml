# The Unitree Go2, without its dock. Copy this file to describe another robot (docs/go2.md).
# SI units; x forward, y left, z up. Sizes and inertias are the vendor's (unitree_ros).
format: 2
name: go2

hip_x: 0.1934
hip_y: 0.0465
thigh_y: 0.0955
thigh_length: 0.213
calf_length: 0.213
foot_radius: 0.022

# The front left leg; the others mirror it. Inertia is xx, xy, xz, yy, yz, zz.
trunk:
  mass: 6.921
  centre_of_mass: [0.021112, 0, -0.005366]
  inertia: [0.02448, 0.000122, 0.001485, 0.098077, -0.000031, 0.107]
  size: [0.3762, 0.0935, 0.114]
hip:
  mass: 0.678
  centre_of_mass: [-0.0054, 0.00194, -0.000105]
  inertia: [0.00048, -0.000003, 0.000001, 0.000884, -0.000001, 0.000596]
  size: [0.092, 0.04, 0.092]
thigh:
  mass: 1.152
  centre_of_mass: [-0.00374, -0.0223, -0.0327]
  inertia: [0.00584, 0.000087, -0.000289, 0.0058, 0.000808, 0.00103]
  size: [0.034, 0.0245, 0.213]
calf:
  mass: 0.154
  centre_of_mass: [0.00548, -0.000975, -0.115]
  inertia: [0.00108, 0, 0.000017, 0.0011, 0.000008, 0.000033]
  size: [0.024, 0.024, 0.213]
foot:
  mass: 0.04
  centre_of_mass: [0, 0, 0]
  inertia: [0.0000096, 0, 0, 0.0000096, 0, 0.0000096]
  size: [0.044, 0.044, 0.044]

# Around the head, the lidar that hangs under it and the camera on top.
head: {centre: [0.2875, 0, -0.0035], half_sizes: [0.0525, 0.05, 0.1035]}
imu_position: [-0.02557, 0, 0.04232]
mount: {position: [0.33, 0, 0.085], rpy_degrees: [0, 30, 0]}

# For each joint: one number, three (hip, thigh, calf), or twelve (FR, FL, RR, RL).
joint_lower: [-1.0472, -1.5708, -2.7227, -1.0472, -1.5708, -2.7227,
              -1.0472, -0.5236, -2.7227, -1.0472, -0.5236, -2.7227]
joint_upper: [1.0472, 3.4907, -0.83776, 1.0472, 3.4907, -0.83776,
              1.0472, 4.5379, -0.83776, 1.0472, 4.5379, -0.83776]
# The vendor's models disagree on the geared calf: these are the lower torque and the lower speed.
max_torque: [23.7, 23.7, 35.55]
max_joint_speed: [30.1, 30.1, 15.7]
driving_torque: [20.2, 20.2, 35.55]
full_torque_speed: [13.5, 13.5, 7.0]
safe_torque: [21.2, 21.2, 32.0]
armature: [0.01, 0.01, 0.02]

stand_pose: [0, 0.8, -1.5]
lying_pose: [0, 1.36, -2.65]
kp: 30
kd: 0.75
stand_kp: 60
stand_kd: 4
max_temperature: 85  # A healthy Go2's rear calves reach 78 °C while it stands.
