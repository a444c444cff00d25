# The paper's teacher with and without its motion prior, in short runs.
format: 2
episodes: 32
runs:
  paper: {preset: paper, config: &short {steps: 2200000, ppo: {noise_steps: 2200000}}}
  paper-without-prior: {preset: paper, config: {<<: *short, rewards: {style: 0}}}
