"""The trainer's optimiser."""

import pytest
import torch

from nvm_sim_training.learning.soap import Soap


def error_after_fitting(optimiser, rate):
    """Of a linear map from 40 inputs that mostly move together, as neighbouring probes do."""
    torch.manual_seed(0)
    mixing = 0.03 * torch.randn(40, 40) + torch.randn(40, 2) @ torch.randn(2, 40)
    inputs, layer = torch.randn(512, 40) @ mixing, torch.nn.Linear(40, 6, bias=False)
    wanted, steps = inputs @ torch.randn(40, 6), optimiser(layer.parameters(), rate)
    for step in range(300):
        steps.param_groups[0]["lr"] = rate * (1 - step / 300)
        steps.zero_grad()
        (error := (layer(inputs) - wanted).square().mean()).backward()
        steps.step()
    return error.item()


def test_it_fits_correlated_inputs_far_better_than_adam_at_its_best_rate():
    adam = min(error_after_fitting(torch.optim.Adam, rate) for rate in (0.01, 0.03, 0.1, 0.3))
    assert error_after_fitting(Soap, 0.1) < adam / 10


def test_a_gradient_of_zero_moves_nothing():
    conv = torch.nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
    before, steps = conv.weight.detach().clone(), Soap(conv.parameters(), 0.1)
    for _ in range(4):
        (0 * conv(torch.ones(1, 3, 5, 5)).sum()).backward()
        steps.step()
    assert conv.weight.detach() == pytest.approx(before, abs=0)
