"""What only the critic sees. The sooner it knows of trouble, the better it can lay the blame."""

import torch
from torch import Tensor

from nvm_sim_training.engine import layout as at
from nvm_sim_training.engine.robots import Robots
from nvm_sim_training.env.rewards import Facts
from nvm_sim_training.networks import symmetry

FOOTING_SIZE = 25

REFLECTION = symmetry.joined(
    *(symmetry.VECTOR, symmetry.per_leg(symmetry.signs(1)), symmetry.signs(*[1] * 9)),
    *(symmetry.per_leg(symmetry.signs(*[1] * 6)), symmetry.signs(1), symmetry.VECTOR),
)


def footing(facts: Facts) -> Tensor:
    """(n, FOOTING_SIZE): where each foot truly is and what it bears, and the trunk's room."""
    each_foot = [
        (8 * facts.lift).clamp(-2, 2),
        (20 * facts.to_safe).clamp(max=2),
        facts.over_hole,
        facts.foot_forces[..., 2].clamp(-1, 2),
        (2 * facts.foot_forces[..., :2].norm(dim=2)).clamp(max=2),
        (2 * facts.foot_speed * facts.contact).clamp(max=2),
    ]
    nearness = (1 - facts.hull_gap / at.MAX_HULL_GAP).clamp(max=1)
    return torch.cat([torch.stack(each_foot, 2).flatten(1), nearness[:, None]], 1)


def insight(
    robots: Robots, velocity: Tensor, shortfall: Tensor, feet: Tensor, map_error: Tensor
) -> Tensor:
    """As `REFLECTION` has it. Vectors are (n, 3) in the level frame, and `feet` is a `footing`."""
    build = [
        robots.traits[:, at.FRICTION],
        robots.traits[:, at.DELAY] / 4,
        robots.traits[:, at.PAYLOAD] / 2,
        20 * (robots.traits[:, at.LEG_SCALE] - 1),
        5 * (robots.traits[:, at.STRENGTH] - 0.9),
        robots.traits[:, at.DRY_FRICTION],
        4000 / robots.traits[:, at.STIFFNESS],
        robots.leg_contacts.clamp(max=2),
        shortfall,
    ]
    contact, misled = robots.foot_forces[..., 2] > 1, (40 * map_error).clamp(-3, 3)
    return torch.cat([2 * velocity, contact, torch.stack(build, 1), feet, misled], 1)
