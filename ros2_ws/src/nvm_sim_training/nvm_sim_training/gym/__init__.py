"""The walking task for Gymnasium. Importing this registers it as `nvm/Walk-v0`."""

import gymnasium

gymnasium.register(
    "nvm/Walk-v0",
    entry_point="nvm_sim_training.gym.walk:WalkEnv",
    vector_entry_point="nvm_sim_training.gym.walk:WalkVectorEnv",
)
