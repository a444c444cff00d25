format: 2
robots: 8
steps: 40
variants: 1
handover: [0, 20]
ppo: {rollout_steps: 5, minibatches: 1}
memory_updates: {count: 1, batch: 2, replay: 50}
odometry_updates: {count: 1, batch: 2, replay: 50}
