# The teacher and student of the policy `format1`: `careful-teacher` and `steady-student`.
format: 1
runs:
  teacher: {preset: default}
  student: {memory: metric, teacher: teacher}
  # Many halts, mostly on the stones, with a map that errs as a student's does.
  careful-teacher:
    start: teacher
    config:
      steps: 26000000
      terrains: {stages: 0.17, stairs: 0.12, stones: 0.61, obstacles: 0.06, flat: 0.04}
      commands: {halts: 0.45, walk_seconds: [1.5, 3.5], halt_seconds: [0.8, 2.4]}
      map_error: 0.012
      rewards: {foothold: -1.5, foot_in_hole: -1.2}
      ppo: {last_noise: 0.18, target_kl: 0.014}
  practised-student:
    memory: metric
    start: student
    teacher: careful-teacher
    config:
      steps: 10000000
      practice_after: 3000000
      robots: 256
      terrains: {stages: 0.2, stairs: 0.1, stones: 0.6, obstacles: 0.07, flat: 0.03}
      commands: {halts: 0.3, walk_seconds: [2, 5], halt_seconds: [0.8, 4]}
      memory_updates: {count: 32, batch: 32, rate: 0.001, replay: 12000}
      odometry_updates: {count: 6, rate: 0.0002}
  # Most falls that a halt causes come as the robot stops, so this run stops often and briefly.
  steady-student:
    memory: metric
    start: practised-student
    teacher: careful-teacher
    config:
      steps: 21000000
      robots: 512
      terrains: {stages: 0.18, stairs: 0.1, stones: 0.63, obstacles: 0.06, flat: 0.03}
      commands: {halts: 0.45, walk_seconds: [1.5, 3.5], halt_seconds: [0.8, 3]}
      memory_updates: {rate: 0.0005}
