"""The true ground, as training reads it."""

import numpy as np
import pytest
import torch

from nvm_sim_training.env.bank import Bank
from nvm_sim_training.terrain import survey
from nvm_sim_training.terrain.approach import WIDE, floor
from nvm_sim_training.terrain.builders import block, course_of, moved, ramp, stairs
from nvm_sim_training.terrain.places import level_change, trench
from nvm_sim_training.terrain.places import step as step_course
from nvm_sim_training.terrain.training_courses import training_course


def bank_of(*parts):
    return Bank([course_of("test", parts, finish_x=3)], "cpu")


def ahead(bank, x):
    """The arguments that ask about a point `x` ahead of a trunk at the origin."""
    return torch.tensor([0]), torch.zeros(1, 3), torch.zeros(1), torch.tensor([[[x, 0.0]]])


@pytest.mark.parametrize(
    ("parts", "drop", "wall"),
    [
        (level_change(0.5, -1.0), True, False),
        (level_change(0.5, 0.32), False, True),
        (level_change(0.5, 0.25), False, False),
        (trench(0.5, 0.3, 1), False, False),
        (trench(0.5, 0.42, 1), True, False),
        ([floor(), moved(stairs(8, 0.19, 0.26, WIDE, 0.025, True), 0.5)], False, False),
        ([floor(), moved(ramp(2, 0.7, WIDE), 0.3)], False, False),
        ([floor(), block((0.5, 2), (-1, 1), (0.46, 0.5))], False, False),
        ([floor(), block((0.5, 2), (-1, 1), (0.3, 0.5))], False, True),
    ],
)
def test_hazards_are_what_cannot_be_crossed(parts, drop, wall):
    bank = bank_of(*parts)
    assert bank.hazards(*ahead(bank, 1.4), 26)[0, 0].tolist() == [drop, wall]


def test_the_survey_finds_open_treads_footholds_and_walls():
    bank = bank_of(floor(), moved(stairs(8, 0.18, 0.3, WIDE, open_risers=True), 0.5))
    assert bank.sample(*ahead(bank, 1.55))[0, 0].tolist() == pytest.approx([0.72, 0, 0, 0.5])
    bank = bank_of(*trench(0.5, 0.2, 0.2), block((1.2, 1.3), WIDE, (0, 1)))
    assert bank.sample(*ahead(bank, 0.55))[0, 0, survey.TO_SAFE_X] == pytest.approx(-0.1, abs=0.021)
    assert bank.sample(*ahead(bank, 0.95))[0, 0, survey.CLEARANCE] == pytest.approx(0.25, abs=0.021)


def test_a_pit_looks_the_same_however_deep_it_is():
    for depth in (0.2, 0.5, 3):
        bank = bank_of(*trench(0.5, 0.2, depth))
        assert bank.sample(*ahead(bank, 0.6))[0, 0, survey.HEIGHT] == pytest.approx(-0.2)


@pytest.mark.parametrize(("top", "lowest", "highest"), [(0.0, -0.19, -0.1), (0.2, 0.199, 0.201)])
def test_a_teacher_sees_a_crack_blurred_and_on_a_raised_top_not_at_all(top, lowest, highest):
    slats = [block(x, WIDE, (-1, top)) for x in ((0.5, 0.8), (0.86, 2))]
    bank = bank_of(block((-2, 0.5), WIDE, (-1, 0)), *slats)
    assert bank.sample(*ahead(bank, 0.83))[0, 0, survey.HEIGHT] == pytest.approx(top - 0.2)
    assert lowest < bank.sample(*ahead(bank, 0.83), torch.ones(1, 1))[0, 0, survey.HEIGHT] < highest


@pytest.mark.parametrize("slatted", [False, True])
def test_a_pallet_is_known_by_its_cracks(slatted):
    rng = np.random.default_rng(0)
    bank = Bank([step_course(rng, 1, slatted_share=slatted) for _ in range(6)], "cpu")
    assert bank.cracked.tolist() == [slatted] * 6


def test_a_sharp_survey_shows_a_pit_s_depth_and_has_no_blur():
    bank = Bank([course_of("test", trench(0.5, 0.2, 0.5), finish_x=3)], "cpu", sharp=True)
    assert bank.sample(*ahead(bank, 0.51), torch.ones(1, 1))[0, 0, survey.HEIGHT] == -0.5


def test_the_compiled_look_ups_equal_the_tensor_ones():
    rng, count = np.random.default_rng(0), 60
    kinds = ("stones", "ledge", "wall", "stairwell", "pallet")
    bank = Bank([training_course(kind, rng, 1) for kind in kinds], "cpu")
    torch.manual_seed(0)
    trunks = torch.arange(count) % 5, torch.randn(count, 3) + 1, 3 * torch.randn(count)
    points, blur, found = 1.5 * torch.randn(count, 80, 2), torch.rand(count, 1), []
    for bank.compiled in (True, False):
        found.append(
            [bank.sample(*trunks, points, blur), bank.hazards(*trunks, points, 26).float()]
        )
    assert found[0][1].sum((0, 1)).min() > 50
    for fast, plain in zip(*found, strict=True):  # A point on a cell's edge may fall either way.
        assert ((fast - plain).abs() > 1e-5).float().mean() < 1e-3
