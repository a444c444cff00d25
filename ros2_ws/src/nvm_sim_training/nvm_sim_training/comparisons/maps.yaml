# The paper's memory and NaiveCNN under one recipe, at a CPU's size. The first is `--policy paper`.
format: 1
runs:
  paper:
    memory: paper-maps
    config: &recipe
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
