# The paper's exact network and its four baselines, cloned from the shipped teacher on equal samples.
format: 2
runs:
  paper:
    memory: paper
    config: &task
      steps: 2000000
      terrains: {others: 0, stages: 18, stairs: 22, stones: 44, obstacles: 10, flat: 6}
      commands: {halts: 0.14, backwards: 0, free: 0, turns: 0, speeds: [0.25, 0.6]}
  NaiveCNN: {memory: NaiveCNN, config: *task}
  NaiveCNN-MS: {memory: NaiveCNN-MS, config: *task}
  NaiveCNN-RNN: {memory: NaiveCNN-RNN, config: *task}
  LocoTransformer: {memory: LocoTransformer, config: *task}
