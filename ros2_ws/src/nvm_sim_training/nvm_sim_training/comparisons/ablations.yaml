# The paper's Table 3, in short runs of about 10 core-minutes.
format: 1
episodes: 32
runs:
  paper: {memory: paper, config: &short {steps: 550000, handover_steps: 200000}}
  D=3: {memory: paper, config: {<<: *short, volume: {depth: 3}}}
  D=6: {memory: paper, config: {<<: *short, volume: {depth: 6}}}
  H=W=4: {memory: paper, config: {<<: *short, volume: {side: 4}}}
  H=W=8: {memory: paper, config: {<<: *short, volume: {side: 8}}}
  n=3: {memory: paper, config: {<<: *short, frames: 3}}
  n=9: {memory: paper, config: {<<: *short, frames: 9}}
