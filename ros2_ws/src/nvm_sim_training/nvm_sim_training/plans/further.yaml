# One more stretch for both robots, from the shipped weights.
format: 2
terrains: [stages, stairs, stones, obstacles, stairs_up, stairs_down, open_stairs, stairwell,
  ramp, rubble, step, benches, field_stones, furniture, dead_end, ledge, wall, anything]
runs:
  a1_teacher: {start: shipped, more_steps: 20000000, config: {ppo: {target_kl: 0.006}}}
  go2_teacher: {start: shipped, more_steps: 20000000, config: {robot: go2, ppo: {target_kl: 0.006}}}
  a1: {memory: field, teacher: a1_teacher, start: shipped, more_steps: 400000}
  go2: {memory: field, teacher: go2_teacher, start: a1, more_steps: 400000}
