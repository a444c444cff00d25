# The paper's memory and NaiveCNN, taught the true maps at a CPU's size. The first is the recipe of
# `--policy paper`.
format: 2
runs:
  paper:
    memory: paper-maps
    config: &recipe
      terrains: {others: 0, stages: 30, stairs: 14, stones: 32, obstacles: 18, flat: 3, barrier: 3}
      hazard_share: 0
      commands: {halts: 0.1, backwards: 0, free: 0, turns: 0, speeds: [0.3, 0.55]}
      conditions: {mount_pitch_error: 1.5}
      robots: 128
      steps: 1400000
      anneal_from: 700000
      handover: [100000000, 100000001]  # Never: the teacher drives, and only the memory learns.
      variants: 12
      easiest: 0.8
      kept_stacks: 0.25
      ppo: {first_noise: 0.12, last_noise: 0.12, rollout_steps: 96}
      memory_updates: {count: 64, batch: 10, rate: 0.002, replay: 12000}
      odometry_updates: {count: 1, batch: 16, rate: 0.00001, replay: 1000}
  NaiveCNN: {memory: NaiveCNN-maps, config: *recipe}
