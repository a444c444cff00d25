# A field teacher and its student, from nothing. For --device cuda.
format: 1
runs:
  teacher:
    preset: field
    config:
      robots: 12288
      steps: 400000000
      variants: 8
      lessons: [200000000, 215000000]
      ppo: {epochs: 4, first_noise: 0.42}
  student:
    memory: field
    teacher: teacher
    config:
      robots: 8192
      steps: 60000000
      variants: 8
      handover: [2000000, 5000000]
      kept_stacks: 0.125
      memory_updates: {count: 24, batch: 320, rate: 0.0015, replay: 50000}
      odometry_updates: {count: 12, batch: 512, replay: 30000}
