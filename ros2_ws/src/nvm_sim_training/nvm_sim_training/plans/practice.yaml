# The last stretch of the shipped weights, for --device cuda: both teachers, one memory, and then
# each student on its own senses. `docs/results.md` names the weights that it began from.
format: 2
terrains: [stages, stairs, stones, obstacles, stairs_up, stairs_down, open_stairs, stairwell,
  ramp, rubble, step, benches, field_stones, furniture, dead_end, ledge, wall, anything]
runs:
  a1_teacher:
    start: shipped
    more_steps: 380000000
    config: &teacher
      terrains: {stages: 6, stairs_up: 7, open_stairs: 9, stairwell: 7, field_stones: 12, rubble: 8,
        furniture: 5, steep_ramp: 4, kerbs: 6, dead_end: 4, tight_stairs: 15, pallet: 14}
      fall_cost: 30
      robots: 32768
      variants: 32  # With 8, so many steps learn the very pallets.
      course_steps: 400000000
      averaged_steps: 30000000
      ppo: {epochs: 2, minibatches: 8, target_kl: 0.006, first_noise: 0.15, last_noise: 0.15}
      odometry_updates: {count: 3, batch: 512, rate: 0.0003, replay: 30000}
  go2_teacher: {start: shipped, more_steps: 380000000, config: {<<: *teacher, robot: go2}}
  memory:
    memory: field
    start: shipped
    more_steps: 16500000
    config:
      terrains: {rubble: 6, steep_ramp: 3, field_stones: 12, pallet: 14, step: 5, kerbs: 4,
        tight_stairs: 15}
      handover: [1000000000, 1000000001]  # Never: only the memory learns.
      robots: 2048
      variants: 14
      averaged_steps: 2000000
      kept_stacks: 0.25
      ppo: {first_noise: 0.15, last_noise: 0.15}
      memory_updates: {count: 24, batch: 256, rate: 0.001, replay: 30000}
      odometry_updates: {count: 1, batch: 256, rate: 0.0001}
  a1: &student
    memory: field
    teacher: a1_teacher
    start: memory
    more_steps: 71000000
    config:
      handover: [0, 1]
      robots: 6144
      variants: 24
      averaged_steps: 4000000
      hazard_share: 0.12
      student_drill_share: 0.3
      kept_stacks: 0.08
      ppo: {epochs: 2, minibatches: 4, target_kl: 0.004}
      memory_updates: {count: 8, batch: 256, rate: 0.0003, replay: 20000}
      odometry_updates: {count: 1, batch: 512, rate: 0.0001, replay: 30000}
  go2: {<<: *student, teacher: go2_teacher}
