format: 2
robot: go2
robots: 8
steps: 40
head_start: 0
variants: 1
hidden: [2]
ppo: {rollout_steps: 5, minibatches: 1}
rewards: {stumble: -1}
terrains: {
  stages: 0, stairs: 0, stones: 0, obstacles: 0, flat: 1, stairs_up: 0, stairs_down: 0,
  open_stairs: 0, stairwell: 0, ramp: 0, rubble: 0, step: 0, benches: 0, field_stones: 0,
  furniture: 0, dead_end: 0, ledge: 0, wall: 0, anything: 0, building: 0, high_step: 0,
  wide_gap: 0, barrier: 0, room: 0, own: 0}
