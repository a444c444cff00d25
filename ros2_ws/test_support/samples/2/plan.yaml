format: 1
seeds: [0, 5]
terrains: [stones, ramp]
runs:
  teacher: {preset: field, config: {rewards: {stumble: -1}}}
  student: {memory: paper-maps, teacher: teacher}
  longer: {memory: paper-maps, start: student, more_steps: 1000000}
