import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from attention_nav.agent.compiled import act, make_brain, make_layout
from attention_nav.agent.file import SHIPPED, read_agent, write_agent
from attention_nav.agent.plain_torch import TorchMind
from attention_nav.agent.reference import Agent, Mind
from attention_nav.agent.senses import observe
from attention_nav.agent.shape import Shape
from attention_nav.evolution.config import TABLE_1
from nvm_perception.errors import InputError


def random_agent(shape, seed=0):
    weights = np.random.default_rng(seed).normal(0, 0.4, shape.parameters)
    return Agent(shape, "lab", weights.astype(np.float32))


def compiled_step(layout, brain, image):
    act(layout, brain, np.ascontiguousarray(image.reshape(64 * 64, -1).T))
    return brain.actions


def test_the_presets_have_the_paper_s_parameter_counts():
    counts = {"C1": 2883, "C2": 3275, "C3": 3667, "C4": 4059, "M3": 2707, "d2": 3075, "K5": 3027}
    assert len(TABLE_1) == 12
    assert {name: TABLE_1[name].shape.parameters for name in counts} == counts
    assert all(read_agent(name).shape.parameters < 4000 for name in SHIPPED)


@pytest.mark.parametrize("preset", TABLE_1)
def test_the_compiled_agent_and_stock_torch_layers_equal_the_reference(preset):
    shape, rng = TABLE_1[preset].shape, np.random.default_rng(1)
    agent = random_agent(shape)
    mind, in_torch = Mind(agent), TorchMind(agent)
    layout, brain = make_layout(shape), make_brain(shape, agent.weights)
    for image in rng.random((6, 64, 64, shape.channels), np.float32):
        expected = mind.act(image)
        np.testing.assert_allclose(compiled_step(layout, brain, image), expected, atol=1e-4)
        np.testing.assert_allclose(
            layout.votes, agent.votes(image, shape.stride).ravel(), rtol=1e-4
        )
        np.testing.assert_allclose(in_torch(torch.from_numpy(image)), expected, atol=1e-4)


def test_of_equal_patches_the_earlier_wins():
    agent, flat = random_agent(Shape("depth")), np.full((64, 64, 1), 0.3, np.float32)
    layout = make_layout(agent.shape)
    compiled_step(layout, make_brain(agent.shape, agent.weights), flat)
    assert layout.chosen.tolist() == list(range(10))
    assert agent.attend(flat).corners.tolist() == [[0, 4 * place] for place in range(10)]


@given(st.integers(0, 1000), st.integers(7, 90), st.integers(2, 9))
def test_each_patch_casts_one_vote_at_any_resolution(seed, side, stride):
    image = np.random.default_rng(seed).random((side, side, 3))
    assert random_agent(Shape(), seed).votes(image, stride).mean() == pytest.approx(1, rel=1e-4)


def test_a_hole_in_the_depth_is_not_taken_for_distance():
    depth = np.full((480, 640), 1.5, np.float32)
    depth[100:200, 100:300], depth[300:, :50] = 0, np.nan
    np.testing.assert_allclose(observe(read_agent("maze"), None, depth), 0.2)


def test_an_agent_file_keeps_every_bit(tmp_path):
    write_agent(tmp_path / "agent.json", agent := random_agent(Shape()))
    np.testing.assert_array_equal(read_agent(tmp_path).weights, agent.weights)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 3}, "this release reads 2"),
        ({"format": 2}, "'goal' is missing"),
        ({"weights": [1.0]}, "must list 2883 numbers"),
        ({"body": "spot"}, "valid: lab, a1"),
        ({"shape": {"inputs": "depth"}}, "'patch' is missing"),
    ],
)
def test_a_bad_agent_file_names_the_cause(tmp_path, changes, cause):
    (tmp_path / "a.json").write_text(json.dumps(json.loads(SHIPPED["maze"].read_text()) | changes))
    with pytest.raises(InputError, match=cause):
        read_agent(tmp_path / "a.json")
