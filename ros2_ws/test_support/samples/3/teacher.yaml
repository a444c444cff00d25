format: 3
steps: 6000000
terrains: {others: 0, stones: 3, stairs_up: 1}
ppo: {target_kl: 0.003}
