"""How each value of the field policy changes when left and right are swapped."""

from nvm_sim_training.teacher import mirror

signs, per_leg, pattern = mirror._signs, mirror._per_leg, mirror._pattern

VECTOR, JOINTS = mirror._VECTOR, mirror._JOINTS
TERMS = {**mirror._OBSERVATION, "command": signs(1, -1, -1)}


def joined(*parts: mirror.Signed) -> mirror.Signed:
    return mirror._join(parts)
