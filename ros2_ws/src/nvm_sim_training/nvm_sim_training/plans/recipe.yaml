# The A1's teacher and its student under the default settings, from nothing but the odometry.
format: 2
terrains: [stages, stairs, stones, obstacles, stairs_up, stairs_down, open_stairs, stairwell,
  ramp, rubble, step, benches, field_stones, furniture, dead_end, ledge, wall, anything]
runs:
  teacher: {}
  student: {memory: field, teacher: teacher, config: {shipped_memory: false}}
