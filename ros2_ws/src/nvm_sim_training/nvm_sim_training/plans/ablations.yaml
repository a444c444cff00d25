# The paper's Table 3, in short runs.
format: 2
episodes: 32
runs:
  paper:
    memory: paper
    config: &short
      steps: 550000
      handover: [100000, 200000]
      terrains: {others: 0, stages: 18, stairs: 22, stones: 44, obstacles: 10, flat: 6}
      commands: {halts: 0.14, backwards: 0, free: 0, turns: 0, speeds: [0.25, 0.6]}
  D=3: {memory: paper, config: {<<: *short, volume: {depth: 3}}}
  D=6: {memory: paper, config: {<<: *short, volume: {depth: 6}}}
  H=W=4: {memory: paper, config: {<<: *short, volume: {side: 4}}}
  H=W=8: {memory: paper, config: {<<: *short, volume: {side: 8}}}
  n=3: {memory: paper, config: {<<: *short, frames: 3}}
  n=9: {memory: paper, config: {<<: *short, frames: 9}}
