# A field teacher and its student, from nothing. For --device cuda.
format: 1
runs:
  teacher:
    preset: field
    config: {robots: 16384, steps: 400000000, variants: 8}
  student:
    memory: field
    teacher: teacher
    config:
      robots: 4096
      steps: 60000000
      variants: 8
      handover: [2000000, 5000000]
      kept_stacks: 0.25
      memory_updates: {count: 16, batch: 256, rate: 0.0015, replay: 60000}
      odometry_updates: {count: 12, batch: 128, replay: 30000}
