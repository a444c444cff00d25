"""What a package needs to add a reward or a memory. A terrain needs `api` alone."""

from nvm_perception.depth.frames import Vision
from nvm_sim_training.env.rewards import Facts
from nvm_sim_training.networks.maps import FINE, WIDE, join_latent
from nvm_sim_training.networks.memory import MapMemory

__all__ = ["FINE", "WIDE", "Facts", "MapMemory", "Vision", "join_latent"]
