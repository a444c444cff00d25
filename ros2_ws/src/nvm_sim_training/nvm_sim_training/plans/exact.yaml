# The recipe of `--policy paper-exact`, and NaiveCNN on the same samples. For --device cuda.
format: 2
runs:
  paper:
    memory: paper
    config: &recipe
      terrains: {others: 0, stages: 34, stairs: 12, stones: 34, obstacles: 17, flat: 3}
      commands: {halts: 0.08, backwards: 0, free: 0, turns: 0, speeds: [0.3, 0.55]}
      conditions: {mount_pitch_error: 1.5}
      robots: 2048
      steps: 28000000
      anneal_from: 19000000
      handover: [1500000, 4000000]
      averaged_steps: 2000000
      variants: 40
      width: 2
      frame_stride: 6
      kept_stacks: 0.5
      cloning_updates: {count: 64, batch: 256, rate: 0.001, replay: 150000}
      odometry_updates: {count: 1, batch: 64, rate: 0.00003}
  NaiveCNN: {memory: NaiveCNN, config: *recipe}
