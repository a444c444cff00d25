# The paper's memory and NaiveCNN under one recipe. For --device cuda.
format: 1
runs:
  teacher:
    preset: field
    config: {robots: 16384, steps: 400000000, variants: 8}
  paper:
    memory: paper-maps
    teacher: teacher
    config: &recipe
      robots: 2048
      steps: 20000000
      variants: 8
      handover: [800000, 2000000]
      kept_stacks: 0.3
      ppo: {first_noise: 0.25, last_noise: 0.2, noise_steps: 8000000, target_kl: 0.012}
      memory_updates: {count: 20, batch: 128, rate: 0.002, replay: 40000}
      odometry_updates: {count: 12, batch: 128, rate: 0.001, replay: 30000}
  NaiveCNN: {memory: NaiveCNN-maps, teacher: teacher, config: *recipe}
