"""PPO's parts against plain references, and the drills that it learns from."""

import pytest
import torch
from tiny_runs import tiny
from torch import nn

from nvm_sim_training.engine.layout import FRICTION
from nvm_sim_training.env.drills import Drills
from nvm_sim_training.learning.fast_layers import forward
from nvm_sim_training.learning.ppo import clipped_gain, log_density
from nvm_sim_training.learning.rollout import LAMBDA, Rollout
from nvm_sim_training.networks.layers import perceptron


@pytest.mark.parametrize("activation", [nn.ELU, nn.ReLU])
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 2e-5), (True, 0.1)])
def test_the_fast_network_and_its_gradient_are_the_plain_one_s(activation, bfloat16, tolerance):
    torch.manual_seed(0)
    network = perceptron([20, 33, 16, 3], activation)
    inputs = torch.randn(200, 20) * torch.logspace(-1, 1.7, 200)[:, None]
    results = []
    for outputs in (forward(network, inputs, bfloat16), network(inputs)):
        results.append(
            [outputs, *torch.autograd.grad(outputs.square().sum(), network.parameters())]
        )
    for fast, plain in zip(*results, strict=True):
        assert fast.dtype == torch.float32
        assert (fast - plain).norm() < tolerance * plain.norm()


def test_advantages_are_the_weighted_sum_of_later_errors_within_an_episode():
    torch.manual_seed(0)
    kept, last = Rollout(9, torch.zeros(30, 1), torch.zeros(30, 1)), torch.randn(30)
    kept.rewards, kept.values = torch.randn(2, 9, 30)
    kept.done = torch.rand(9, 30) < 0.2
    kept.timed_out = kept.done & (torch.rand(9, 30) < 0.5)
    values, expected = torch.cat([kept.values, last[None]]), torch.zeros(9, 30)
    for first, robot in torch.cartesian_prod(torch.arange(9), torch.arange(30)).tolist():
        for step in range(first, 9):
            own, done = values[step, robot], kept.done[step, robot]
            after = own * kept.timed_out[step, robot] if done else values[step + 1, robot]
            error = kept.rewards[step, robot] + 0.9 * after - own
            expected[first, robot] += (0.9 * LAMBDA) ** (step - first) * error
            if done:
                break
    torch.testing.assert_close(kept.advantages(last, 0.9), expected)


def test_densities_are_a_normal_s_and_a_gain_is_not_chased_past_the_clip():
    torch.manual_seed(0)
    (actions, means), noise = torch.randn(2, 5, 12), 0.1 + torch.rand(12)
    plain = torch.distributions.Normal(means, noise).log_prob(actions).sum(1)
    assert (log_density(actions, means, noise) - plain).std() < 1e-4
    ratios, advantages = torch.tensor([[2, 2, 0.5, 0.5], [1, -1, 1, -1]])
    assert clipped_gain(ratios, advantages).tolist() == pytest.approx([1.2, -2, 0.5, -0.8])


@pytest.mark.slow
def test_a_policy_learns_to_earn_its_reward_in_steps_of_the_size_asked():
    changes = {"robots": 128, "hidden": [16], "rewards": {"others": 0, "action_rate": -1}}
    ppo = {"rollout_steps": 4, "minibatches": 2, "discount": 0, "entropy": 0, "target_kl": 0.02}
    _, teacher = tiny("teacher", changes | {"ppo": ppo, "fall_cost": 0, "leg_odometry": False})
    figures = [teacher.iterate(0) | teacher.env.statistics() for _ in range(120)]
    reward, noise = ([f[key] for f in figures] for key in ("episodes/reward", "ppo/noise"))
    assert noise[-1] < 0.9 * noise[0]
    assert sum(reward[-10:]) > 0.9 * sum(reward[5:15])
    assert 0.007 < torch.tensor([f["ppo/divergence"] for f in figures[-30:]]).median() < 0.06


def test_drills_begin_before_a_failure_in_its_episode_and_leave_hopeless_moments():
    torch.manual_seed(0)
    state = torch.stack([torch.arange(40.0), torch.zeros(40)], 1)  # Whose it is, and when.
    drills, robots = Drills([state], 0.25), torch.arange(40)
    for rollout in range(6):
        state[:, 1] = rollout
        drills.advance()
        drills.watch((robots >= 30) & (rollout == 3), robots < 0)  # They start anew.
    assert not drills.drilling.any()
    drills.watch(robots >= 20, robots >= 20)
    seen = []
    for _ in range(100):
        drills.advance()
        seen += state[drills.drilling].tolist()
        failed = (state[:, 1] == 4) | (torch.rand(40) < 0.5)
        drills.watch(drills.drilling, drills.drilling & failed)
    assert drills.drilling.sum() == 10
    assert {when for who, when in seen if 20 <= who < 30} == {2, 3, 4}
    assert {when for who, when in seen if not 20 <= who < 30} == {4}
    assert sum(when == 4 for _, when in seen[-400:]) < 100  # Half of the moments are those.


def test_a_robot_that_is_given_another_s_state_goes_on_as_that_one(monkeypatch):
    terrains = {"others": 0, "stones": 1, "stairwell": 1}
    _, teacher = tiny("teacher", {"terrains": terrains, "easiest": 1}, start="shipped")
    env = teacher.env
    with torch.no_grad():
        for _ in range(60):
            env.step(teacher._ppo.actor(env.inputs))
        for part in env._state():
            part[:] = part[3].clone()
        for name in ("rand_like", "randn_like", "randint_like"):  # The same luck for all.
            monkeypatch.setattr(torch, name, lambda like, *_: torch.full_like(like, 0.5))
        for _ in range(10):
            rewards, _, _ = env.step(teacher._ppo.actor(env.inputs))
    for values in (env.critic_inputs, env.robots.state, rewards):
        torch.testing.assert_close(values, values[3].expand_as(values), atol=1e-3, rtol=0)


def test_a_student_that_is_given_another_s_state_remembers_what_that_one_saw(monkeypatch):
    changes = {"terrains": {"others": 0, "stones": 1, "stairwell": 1}, "easiest": 1}
    _, student = tiny("student", changes | {"handover": [0, 1]}, start="shipped")
    env = student.env
    student._sight.sighted.fill_(True)

    @torch.no_grad()
    def walk(steps):
        for _ in range(steps):
            env.step(student._ppo.actor(env.inputs))
            student._after_step()

    walk(62)
    for part in env._state():
        part[:] = part[3].clone()
    for name in ("rand_like", "randn_like", "randint_like"):  # The same luck for all.
        monkeypatch.setattr(torch, name, lambda like, *_: torch.full_like(like, 0.5))
    monkeypatch.setattr(torch, "randn", torch.zeros)
    for _ in range(16):  # Through the latents on their way, to one of a new frame.
        walk(1)
        assert not env.inputs.equal(env.truth)
        torch.testing.assert_close(env.inputs, env.inputs[3].expand(8, -1), atol=0.02, rtol=0)


def test_the_odometry_learns_from_robots_that_walk_as_well_as_those_that_drill():
    _, teacher = tiny("teacher", {"hidden": [4]})
    legs = teacher.env.legs
    legs.moved[:, 0] = torch.arange(8)
    teacher._reckoning.watch(legs)
    assert teacher._reckoning._steps[0][1][:, 0].tolist() == [0, 2, 4, 6]


def test_a_teacher_gets_new_courses_and_keeps_its_level():
    changes = {"terrains": {"others": 0, "step": 1}, "course_steps": 1000, "hidden": [4]}
    _, teacher = tiny("teacher", changes)
    first = teacher.env
    first.curriculum.level.fill_(4)
    teacher.iterate(999)
    assert teacher.env is first
    teacher.iterate(1000)
    assert teacher.env.bank.courses[0].finish_x != first.bank.courses[0].finish_x
    assert teacher.env.curriculum.level.min() >= 2


def test_no_robot_is_put_on_a_ramp_too_slippery_to_stand_on():
    changes = {"conditions": {"friction": [0.2, 0.2]}, "easiest": 1, "easiest_from": 0}
    for kind, least, most in (("steep_ramp", 0.41, 0.6), ("stairs_up", 0.2, 0.2)):
        env = tiny("teacher", changes | {"terrains": {"others": 0, kind: 1}})[1].env
        friction = env.robots.traits[:, FRICTION]
        assert least - 1e-6 <= friction.min() <= friction.max() <= most + 1e-6
