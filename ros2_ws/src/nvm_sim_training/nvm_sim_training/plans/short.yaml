# The plan `recipe` in under four core-hours: an A1 from nothing but the odometry.
format: 2
episodes: 16
terrains: [stairs_up, stairs_down, open_stairs, stairwell, ramp, rubble, step, benches,
  field_stones, furniture, dead_end, ledge, wall, anything]
runs:
  teacher:
    config:
      {steps: 58000000, easiest_from: 22000000, anneal_from: 30000000, ppo: {noise_steps: 42000000}}
  student:
    memory: field
    teacher: teacher
    config: {shipped_memory: false, steps: 3000000, memory_updates: {count: 40}}
  # The rest of the time goes to the teacher's weakest ground. The memory then needs little more.
  later_teacher:
    start: teacher
    more_steps: 36000000
    config: {terrains: {benches: 14, step: 8, wide_gap: 3, pallet: 8}, ppo: {target_kl: 0.006}}
  later_student: {memory: field, teacher: later_teacher, start: student, more_steps: 500000}
