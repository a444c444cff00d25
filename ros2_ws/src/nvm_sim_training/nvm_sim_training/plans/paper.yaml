# The paper's Tables 2 and 3 at full size, for a GPU. The paper prints no number of steps, so
# these are of the order that comparable work uses.
format: 2
episodes: 640
runs:
  teacher:
    preset: paper
    config: {robots: 4096, steps: 500000000, ppo: {noise_steps: 300000000}}
  NVM: &nvm
    memory: paper
    teacher: teacher
    config: &full
      steps: 100000000
      handover: [1000000, 2000000]
      width: 3
      cloning_updates: {count: 32, batch: 128, replay: 100000}
  NaiveCNN: {<<: *nvm, memory: NaiveCNN}
  NaiveCNN-MS: {<<: *nvm, memory: NaiveCNN-MS}
  NaiveCNN-RNN: {<<: *nvm, memory: NaiveCNN-RNN}
  LocoTransformer: {<<: *nvm, memory: LocoTransformer}
  D=3: {<<: *nvm, config: {<<: *full, volume: {depth: 3}}}
  D=6: {<<: *nvm, config: {<<: *full, volume: {depth: 6}}}
  H=W=4: {<<: *nvm, config: {<<: *full, volume: {side: 4}}}
  H=W=8: {<<: *nvm, config: {<<: *full, volume: {side: 8}}}
  n=3: {<<: *nvm, config: {<<: *full, frames: 3}}
  n=9: {<<: *nvm, config: {<<: *full, frames: 9}}
