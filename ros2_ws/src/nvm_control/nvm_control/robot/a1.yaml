# The Unitree A1. SI units; x forward, y left, z up. Sizes and inertias are the vendor's (unitree_ros).
# Stored policies and runs hold these numbers and are compared with them, so keep every digit.
format: 2
name: a1

hip_x: 0.1805
hip_y: 0.047
thigh_y: 0.0838
thigh_length: 0.2
calf_length: 0.2
foot_radius: 0.02

# The front left leg; the others mirror it. Inertia is xx, xy, xz, yy, yz, zz.
trunk:
  mass: 6.0
  centre_of_mass: [0, 0.0040999999999999995, -0.0005]
  inertia: [0.015853, -0.000037, -0.000061, 0.0378, -0.000028, 0.045654]
  size: [0.267, 0.194, 0.114]
hip:
  mass: 0.696
  centre_of_mass: [-0.003311, 0.000635, 0.000031]
  inertia: [0.00046899999999999996, -0.000008999999999999999, 0, 0.0008070000000000001, 0, 0.000553]
  size: [0.092, 0.04, 0.092]
thigh:
  mass: 1.013
  centre_of_mass: [-0.0032370000000000003, -0.022327000000000003, -0.027326]
  inertia: [0.005529, 0.000005, 0.00034399999999999996, 0.005139, 0.000022, 0.001368]
  size: [0.034, 0.0245, 0.2]
calf:
  mass: 0.166
  centre_of_mass: [0.006435, 0, -0.10738800000000001]
  inertia: [0.0029980000000000002, 0, -0.00014099999999999998, 0.0030139999999999998, 0, 0.000032]
  size: [0.016, 0.016, 0.2]
foot:
  mass: 0.06
  centre_of_mass: [0, 0, 0]
  inertia: [0.0000096, 0, 0, 0.0000096, 0, 0.0000096]
  size: [0.04, 0.04, 0.04]

head: {centre: [0.20175, 0, 0], half_sizes: [0.06825, 0.05, 0.057]}
imu_position: [0, 0, 0]
mount: {position: [0.27, 0, 0.03], rpy_degrees: [0, 30, 0]}

# For each joint: one number, three (hip, thigh, calf), or twelve (FR, FL, RR, RL).
joint_lower: [-0.802, -1.05, -2.7]
joint_upper: [0.802, 4.19, -0.916]
max_torque: 33.5
max_joint_speed: 21
# No curve is published: this is an ideal DC motor's, between the vendor's two limits.
driving_torque: 33.5
full_torque_speed: 0
safe_torque: 30
armature: 0.01

stand_pose: [0, 0.8, -1.5]
lying_pose: [0, 1.2, -2.6]
kp: 30
kd: 0.75
stand_kp: 60
stand_kd: 2
max_temperature: 70
