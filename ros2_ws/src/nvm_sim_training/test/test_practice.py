"""The metric student's second stage, and the plans that chain stages."""

import numpy as np
import pytest
import torch

from nvm_perception.errors import InputError
from nvm_perception.files.configs import with_changes
from nvm_sim_training.evaluation.comparison import complete, read_plan
from nvm_sim_training.student.config import StudentConfig
from nvm_sim_training.student.metric.practice import Practice
from nvm_sim_training.student.trainer import StudentTrainer
from nvm_sim_training.training.checkpoint import load_checkpoint, save_checkpoint
from nvm_sim_training.training.commands import CommandMix
from nvm_sim_training.training.job import Job, train

TINY = {"robots": 4, "memory_updates": {"count": 1, "replay": 9}, "policy_updates": {"replay": 99}}
FIRST_LAYER = "policy.actor.mlp.0.weight"


def student(folder, steps, **flags):
    changes = TINY | {"steps": steps} | flags.pop("changes", {})
    train(Job("student", folder, changes=changes, **flags), None)
    return load_checkpoint(folder, "student")


def updates(checkpoint):
    return checkpoint["practice"]["optimizer_state_dict"]["state"][0]["step"]


@pytest.mark.slow
def test_practice_begins_on_time_is_exported_and_resumes(tmp_path):
    waiting = student(tmp_path, 160, changes={"practice_after": 160})
    assert updates(waiting) == updates({"practice": load_checkpoint("shipped", "teacher")["ppo"]})
    first, second = (student(tmp_path, steps, resume=True) for steps in (320, 480))
    assert updates(second) - updates(first) == updates(first) - updates(waiting) > 0
    assert (first["student"][FIRST_LAYER] != waiting["student"][FIRST_LAYER]).any()
    practised = second["practice"]["actor_state_dict"]["mlp.0.weight"]
    assert torch.equal(second["student"][FIRST_LAYER], practised)


def test_practice_acts_as_the_policy_does_but_for_its_noise(monkeypatch):
    config = with_changes(
        StudentConfig(practice_after=1, rollout_steps=30), TINY, "test"
    )  # Both halves of a trot.
    start = load_checkpoint("shipped", "student")
    trainer = StudentTrainer(config, load_checkpoint("shipped", "teacher"), start)
    trainer._begin_practice()
    trainer._practice._ppo.actor.distribution.std_param.data.fill_(1e-5)
    errors, act = [], Practice.act

    def compared(practice, observation, latent, motion, truth):
        actions = act(practice, observation, latent, motion, truth)
        errors.append((actions - trainer.student.policy(observation, latent, motion)).abs().max())
        return actions

    monkeypatch.setattr(Practice, "act", compared)
    trainer.iterate(1)
    assert len(errors) == 30
    assert max(errors) < 1e-3


def test_a_new_teacher_replaces_the_policy_and_not_the_memory():
    start, teacher = (load_checkpoint("shipped", kind) for kind in ("student", "teacher"))
    teacher["ppo"]["actor_state_dict"]["mlp.0.weight"] += 0.01
    weights = StudentTrainer(StudentConfig(robots=2), teacher, start).student.state_dict()
    assert torch.equal(weights[FIRST_LAYER], teacher["ppo"]["actor_state_dict"]["mlp.0.weight"])
    assert all(torch.equal(v, weights[k]) for k, v in start["student"].items() if "policy" not in k)


def test_practice_needs_a_critic_and_the_metric_memory(tmp_path):
    imitator = student(tmp_path, 160)
    save_checkpoint(tmp_path / "start.pt", "student", imitator)
    changes = {"practice_after": 1}
    with pytest.raises(InputError, match="pass --teacher"):
        student(tmp_path / "a", 320, start=str(tmp_path / "start.pt"), changes=changes)
    with pytest.raises(InputError, match="metric memory alone"):
        student(tmp_path / "b", 160, preset="NaiveCNN", changes=changes)


def test_a_fine_tuning_starts_at_the_full_rate():
    tuning = StudentConfig().for_fine_tuning(10**8)
    assert [tuning.rate_share(step) for step in (10**8, tuning.steps)] == [1, 0.1]


def test_commands_follow_their_mix():
    may_turn = np.arange(4000) % 2 == 0
    mix = CommandMix(halts=0.4, walk_seconds=(2, 2), halt_seconds=(0.5, 1))
    commands, steps = mix.draw(may_turn, np.random.default_rng(0))
    halted = steps < 100
    assert halted.mean() == pytest.approx(0.4, abs=0.03)
    assert (steps[halted].min(), steps[halted].max(), steps.max()) == (25, 50, 100)
    assert not commands[halted].any()
    assert commands[~halted & ~may_turn, 0].all()
    assert not commands[~may_turn, 1].any()


def plan(tmp_path, second):
    first = "{config: {robots: 8, steps: 192, seed: 7}}"
    (tmp_path / "plan.yaml").write_text(
        f"episodes: 1\nterrains: [stages]\nruns:\n  a: {first}\n  b: {second}"
    )
    return read_plan(str(tmp_path / "plan.yaml"))


@pytest.mark.slow
def test_a_plan_s_run_goes_on_from_an_earlier_one(tmp_path):
    stages = plan(tmp_path, "{start: a, config: {steps: 384}}")
    train(Job("teacher", tmp_path / "a", changes=stages.runs["a"].config), None)
    assert complete(stages, "b", tmp_path, "cpu", {})["steps"] == 384
    assert load_checkpoint(tmp_path / "b", "teacher")["config"]["seed"] == 7


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("{start: c, config: {steps: 384}}", "no run 'c' of its kind"),
        ("{start: a, memory: metric}", "no run 'a' of its kind"),
        ("{start: a, config: {steps: 192}}", "more `steps`"),
        ("{memory: metric, teacher: b}", "no teacher named 'b'"),
    ],
)
def test_a_plan_that_cannot_run_is_refused_at_once(tmp_path, second, cause):
    with pytest.raises(InputError, match=cause):
        plan(tmp_path, second)
