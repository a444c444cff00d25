"""Configs, plans and checkpoints of older formats, made into those of today as they are loaded.

Format 1 had two configs and a forward-only A1, and format 2 one network for each key. Up to
format 3 the critic saw less of the truth, and up to format 4 the odometry carried nothing.
"""

import sys
from typing import Any

import torch
from torch import Tensor

from nvm_control.policy.observation import TERMS
from nvm_perception.errors import InputError, printable
from nvm_perception.files.configs import config_values
from nvm_sim_training.config.conditions import Conditions
from nvm_sim_training.config.training import FORMAT
from nvm_sim_training.networks.odometry import COASTING, OdometryNetwork
from nvm_sim_training.networks.student import part_of

Values = dict[str, Any]

PLAN_FORMAT = 2

_WITHOUT_EFFECT = ("physics", "lessons", "policy_updates")
_SHARES_1 = {"stages": 0.18, "stairs": 0.22, "stones": 0.44, "obstacles": 0.1, "flat": 0.06}
_MEMORIES_1 = ("metric", "paper", "NaiveCNN", "NaiveCNN-MS", "NaiveCNN-RNN", "LocoTransformer")
# What a checkpoint of each format was trained with, where it does not say so.
_IMPLIED_2: Values = {
    **{"catch_speed": None, "leg_odometry": False, "easiest": 0, "easiest_from": 0},
    **{"shipped_memory": False, "hazard_share": 0},
}
_IMPLIED_1: Values = _IMPLIED_2 | {"fall_cost": 1, "pitched_share": 0, "kept_stacks": 0.25}
_COMMANDS_1 = {
    **{"backwards": 0, "free": 0, "turns": 0, "speeds": [0.25, 0.6]},
    "limits": {"lower": [0, -0.8, 0], "upper": [0.6, 0.8, 0]},
}
_CRITIC_EXTRAS_SINCE_1, _CRITIC_EXTRAS_SINCE_3 = 7, 28
_ODOMETRY_LAYERS_4 = {"0": "sense", "2": "judge", "4": "last"}


def _check_version(values: Values, newest: int, source: object) -> None:
    version = values.get("format", newest)
    if type(version) is not int or not 1 <= version <= newest:
        raise InputError(f"{source} has format {version!r:.20}; this release reads 1 to {newest}")


def _renamed(changes: Values) -> Values:
    changes = {k: v for k, v in changes.items() if k not in ("format", *_WITHOUT_EFFECT)}
    if "rollout_steps" in changes and isinstance(ppo := changes.get("ppo") or {}, dict):
        changes["ppo"] = ppo | {"rollout_steps": changes.pop("rollout_steps")}
    if "handover_steps" in changes:
        changes["handover"] = [0, changes.pop("handover_steps")]
    if practice := changes.pop("practice_after", None):
        changes["handover"] = [practice, practice]
    return changes


def config_changes(changes: Values, source: object) -> Values:
    """A config file's values. One with no `format` may have the keys of any."""
    _check_version(changes, FORMAT, source)
    if changes.get("format", 0) >= 3:
        return {key: value for key, value in changes.items() if key != "format"}
    for key in changes.keys() & _WITHOUT_EFFECT:
        print(printable(f"{source}: `{key}` no longer has any effect"), file=sys.stderr)
    if changes.get("format") == 1 and isinstance(shares := changes.get("terrains"), dict):
        changes = changes | {"terrains": {"others": 0, "own": 1, **_SHARES_1, **shares}}
    return _renamed(changes)


def plan_values(plan: Values, source: object) -> Values:
    """A plan file's values."""
    _check_version(plan, PLAN_FORMAT, source)
    runs: Any = plan.get("runs")
    for name, run in runs.items() if isinstance(runs, dict) else ():
        if isinstance(run, dict) and isinstance(config := run.get("config"), dict):
            memory, preset = run.get("memory"), run.get("preset")
            first = memory in _MEMORIES_1 if memory else preset != "field"
            stated = {"format": 1} if first and plan.get("format") == 1 else {}
            runs[name] = run | {"config": config_changes(stated | config, f"{source}: run {name}")}
    return {key: value for key, value in plan.items() if key != "format"}


def _under(name: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{name}.{key}": value for key, value in weights.items()}


def _with_zero_columns(weight: Tensor, at: int, count: int = 1) -> Tensor:
    return torch.cat([weight[:, :at], weight.new_zeros(len(weight), count), weight[:, at:]], 1)


def _with_wider_critic(weights: dict[str, Tensor], count: int) -> dict[str, Tensor]:
    if (first := weights.get("critic.mlp.0.weight")) is None:
        return weights
    return weights | {"critic.mlp.0.weight": _with_zero_columns(first, first.shape[1], count)}


def _with_recurrent_odometry(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """One that recalls nothing and never coasts."""
    if not (old := part_of(weights, "odometry.mlp")):
        return weights
    new = {key: torch.zeros_like(value) for key, value in OdometryNetwork().state_dict().items()}
    new["last.bias"][COASTING] = -30
    for key, value in old.items():
        layer, part = key.split(".")
        new[f"{_ODOMETRY_LAYERS_4[layer]}.{part}"][tuple(map(slice, value.shape))] = value
    others = {key: value for key, value in weights.items() if not key.startswith("odometry.")}
    return others | _under("odometry", new)


def _ppo_weights(ppo: Values) -> dict[str, Tensor]:
    actor, critic = ppo["actor_state_dict"], ppo.get("critic_state_dict", {})
    return _under("actor", actor) | _under("critic", critic)


def _config_1(teacher: Values, student: Values) -> Values:
    values: Values = _IMPLIED_1 | teacher | student
    values["inputs"] = {"probes": "sparse-probes", "paper": "paper"}[values["inputs"]]
    values["conditions"] = config_values(Conditions()) | values["conditions"]
    values["commands"] = _COMMANDS_1 | values.get("commands", {"halts": 0.14})
    if student.get("memory") == "metric":  # It copied its teacher, whose network it now keeps.
        del values["handover_steps"]
    return values


def _weights_1(content: Values, config: Values) -> dict[str, Tensor]:
    teacher = content.get("teacher", content)
    weights = _ppo_weights(content.get("practice") or teacher["ppo"])
    weights.setdefault(
        "actor.distribution.std_param", torch.full([12], config["ppo"]["last_noise"])
    )
    if prior := content.get("prior"):
        weights |= _under("prior", prior[0])
    for key, value in content.get("student", {}).items():
        weights[key.replace("policy.actor.", "actor.").replace("policy.", "head.")] = value
    # The observation has since gained the leftward command, and the critic more of the truth.
    observing = ["head.body.0.0.weight"]
    observing += ["actor.mlp.0.weight", "critic.mlp.0.weight"] * (config["inputs"] != "paper")
    for key in weights.keys() & observing:
        weights[key] = _with_zero_columns(weights[key], TERMS["command"].stop - 1)
    return _with_wider_critic(weights, _CRITIC_EXTRAS_SINCE_1)


def checkpoint_values(content: Values, source: object) -> Values:
    """What `torch.load` gave."""
    _check_version(content, FORMAT, source)
    if content["format"] == FORMAT:
        return content
    version = content["format"]
    content = content if version >= 3 else _as_format_3(content)
    weights = _with_wider_critic(content["weights"], _CRITIC_EXTRAS_SINCE_3 * (version < 4))
    return content | {
        "weights": _with_recurrent_odometry(weights),
        "averaged": _with_recurrent_odometry(content["averaged"]),
    }


def _as_format_3(content: Values) -> Values:
    teacher = content.get("teacher")
    if content["format"] == 1:
        taught = (teacher or content)["config"]
        configs = [_config_1(taught, content["config"] if teacher else {}), _config_1(taught, {})]
        weights = _weights_1(content, configs[0])
    else:
        configs = [_IMPLIED_2 | run["config"] for run in (content, teacher or content)]
        for config in configs:
            config["commands"] = {"turns": 0} | config["commands"]
        weights = _ppo_weights(content["ppo"]) | content.get("perception", {})
    own, teachers = (_renamed(config) | {"head_start": 0} for config in configs)
    return {
        **{key: content[key] for key in ("kind", "effort", "levels")},
        **{"config": own, "robot": content.get("robot"), "began_at": 0},
        **{"weights": weights, "averaged": {}},
        "teacher": teacher and {"config": teachers, "effort": teacher["effort"]},
    }
