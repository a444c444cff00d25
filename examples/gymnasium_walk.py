"""Step the walking task as a Gymnasium vector environment."""

import gymnasium

env = gymnasium.make_vec("nvm_sim_training.gym:nvm/Walk-v0", num_envs=8, depth=True)
seen, _ = env.reset(seed=0)
earned = 0.0
for _ in range(25):
    seen, rewards, fell, ended, _ = env.step(0.05 * env.action_space.sample())
    earned += rewards.mean()
print(f"earned {earned:.2f} depth {seen['depth'].shape}")
