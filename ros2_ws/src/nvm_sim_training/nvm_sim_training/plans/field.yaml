# The plan `recipe` at a GPU's size, with a student that practises. For --device cuda.
format: 2
runs:
  teacher:
    config: {robots: 12288, steps: 400000000, variants: 8, ppo: {epochs: 4}}
  student:
    memory: field
    teacher: teacher
    config:
      shipped_memory: false
      robots: 8192
      steps: 60000000
      variants: 8
      handover: [2000000, 5000000]
      kept_stacks: 0.125
      memory_updates: {count: 24, batch: 320, replay: 50000}
      odometry_updates: {count: 12, batch: 512, replay: 30000}
