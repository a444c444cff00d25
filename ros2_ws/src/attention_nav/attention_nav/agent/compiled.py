"""The agent as loops that the compiler can vectorise.

The image is split into its stride's phases, so that one pixel of every patch is one run of memory.
Each patch has a lane in those runs; a few lanes are padding. Indices are unsigned, since a check
for negative ones would stop the vectoriser.
"""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy import float32, uint64

from attention_nav.agent.shape import ACTIONS, GOAL_INPUTS, SIDE, Shape, split
from nvm_perception.files.kernel_cache import cached
from nvm_perception.geometry import Array

kernel = cached(
    numba.njit, fastmath={"nnan", "ninf", "nsz", "contract", "reassoc", "arcp"}, error_model="numpy"
)

_LOG2_E = float32(np.log2(np.e))
_CACHE_LINE = 64  # Bytes


class Layout(NamedTuple):  # Numba's caches pickle this name, and fail to load without it.
    """What all agents of one shape share, and room to work in."""

    sources: Array  # (phase pixels,) where each lies in a channel of the image
    taps: Array  # (taps,) where each pixel of the first patch lies in `phases`
    lanes: Array  # (patches,)
    real: Array  # (lanes,) 1 for a patch, 0 for padding
    centres: Array  # (patches, 2)
    phases: Array
    projected: Array  # (2 latent, lanes) queries, then keys
    shares: Array  # (patches + 2, lanes)
    votes: Array  # (patches,)
    chosen: Array  # (top,)
    gates: Array


class Brain(NamedTuple):
    filters: Array  # (2 latent, taps + 1), the bias last
    recurrent: Array  # (2 top + cells + 1 + goal inputs, 4 cells), the bias before the goal
    output: Array  # (ACTIONS, cells + 1)
    state: Array  # (2, cells)
    actions: Array
    goal: Array = np.zeros(0, float32)  # Its inputs, for an agent that has them.


def _rounded_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def _aligned(*shape: int) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    room = np.zeros(math.prod(shape) + _CACHE_LINE, float32)
    return room[-room.ctypes.data % _CACHE_LINE // 4 :][: math.prod(shape)].reshape(shape)


def make_layout(shape: Shape) -> Layout:
    stride, pitch = shape.stride, -(-SIDE // shape.stride)
    used, width = min(stride, shape.patch), _rounded_up(shape.across * pitch, 64)
    phase_row, phase_column, row, column = np.indices((used, used, pitch, pitch)).reshape(4, -1)
    pixels = np.minimum([row * stride + phase_row, column * stride + phase_column], SIDE - 1)
    row, column, channel = np.indices((shape.patch, shape.patch, shape.channels)).reshape(3, -1)
    phase = (channel * used + row % stride) * used + column % stride
    taps = (phase * pitch + row // stride) * pitch + column // stride
    grid = np.indices((shape.across, shape.across)).reshape(2, -1).T
    lanes = grid @ (pitch, 1)
    return Layout(
        sources=(SIDE * pixels[0] + pixels[1]).astype(np.uint16),
        taps=np.pad(taps, (0, -len(taps) % 8)).astype(uint64),
        lanes=lanes.astype(uint64),
        real=np.isin(np.arange(width), lanes).astype(float32),
        centres=((grid * stride + shape.patch // 2) / SIDE).astype(float32),
        phases=_aligned(shape.channels * pixels.shape[1] + 2 * width),
        projected=_aligned(2 * _rounded_up(shape.latent, 4), width),
        shares=_aligned(len(grid) + 2, width),
        votes=np.zeros(len(grid), float32),
        chosen=np.zeros(shape.top, uint64),
        gates=np.zeros(4 * shape.cells, float32),
    )


def make_brain(shape: Shape, weights: Array) -> Brain:
    """At the start of an episode."""
    tensors = split(weights, shape.tensors)
    filters = np.zeros((2, _rounded_up(shape.latent, 4), _rounded_up(shape.patch_size, 8) + 1))
    for side, name in zip(filters, ("query", "key"), strict=True):
        side[: shape.latent, : shape.patch_size] = tensors[name]
        side[: shape.latent, -1] = tensors[f"{name}_bias"]
    filters[0] *= _LOG2_E / np.sqrt(shape.patch_size)
    bias = tensors["input_bias"] + tensors["hidden_bias"]
    goal = tensors["goal"].T if shape.goal else np.zeros((0, 4 * shape.cells))
    parts = (
        filters.reshape(-1, filters.shape[2]),
        np.vstack([tensors["input"].T, tensors["hidden"].T, bias, goal]),
        np.column_stack([tensors["output"], tensors["output_bias"]]),
        np.zeros((2, shape.cells)),
        np.zeros(ACTIONS),
        np.zeros(GOAL_INPUTS * shape.goal),
    )
    return Brain(*(np.ascontiguousarray(part, float32) for part in parts))


@kernel
def _exp2(x: float32) -> float32:
    """For x <= 0, to a relative 3e-7. The floor keeps products clear of slow denormals."""
    x = max(x, float32(-100))
    whole = np.int32(x)
    f = x - float32(whole)
    series = float32(0.0552973542) + f * (float32(0.0092057934) + f * float32(0.0009449017))
    series = float32(1) + f * (float32(0.6931437210) + f * (float32(0.2401801415) + f * series))
    return np.int32(float32(series).view(np.int32) + (whole << 23)).view(float32)


@kernel
def _sigmoid(x: float32) -> float32:
    small = _exp2(-_LOG2_E * abs(x))
    return (float32(1) if x > 0 else small) / (float32(1) + small)


@kernel
def _project(layout: Layout, filters: Array, image: Array) -> None:
    sources, taps, x, out = layout.sources, layout.taps, layout.phases, layout.projected
    count, width = uint64(len(sources)), uint64(out.shape[1])
    for channel in range(uint64(len(image))):
        for pixel in range(count):
            x[channel * count + pixel] = image[channel, sources[pixel]]
    for row in range(len(out)):
        for lane in range(width):
            out[row, lane] = filters[row, len(taps)]
    for tap in range(0, len(taps), 8):
        a, b, c, d = taps[tap], taps[tap + 1], taps[tap + 2], taps[tap + 3]
        e, f, g, h = taps[tap + 4], taps[tap + 5], taps[tap + 6], taps[tap + 7]
        for row in range(len(out)):
            wa, wb, wc, wd, we, wf, wg, wh = filters[row, tap : tap + 8]
            for lane in range(width):
                near = wa * x[a + lane] + wb * x[b + lane] + wc * x[c + lane] + wd * x[d + lane]
                far = we * x[e + lane] + wf * x[f + lane] + wg * x[g + lane] + wh * x[h + lane]
                out[row, lane] += near + far


@kernel
def _vote(layout: Layout) -> None:
    """A row of `shares` is a key and a lane is a query, so that softmax needs no sum across."""
    both, shares, count = layout.projected, layout.shares, len(layout.votes)
    latent, width = len(both) // 2, uint64(both.shape[1])
    most, earlier = shares[count], shares[count + 1]
    most[:] = -1e30
    for key in range(count):
        own = layout.lanes[key]
        for j in range(0, latent, 4):
            k = latent + j
            a, b, c, d = both[k, own], both[k + 1, own], both[k + 2, own], both[k + 3, own]
            for q in range(width):
                score = a * both[j, q] + b * both[j + 1, q] + c * both[j + 2, q]
                shares[key, q] = (shares[key, q] if j else float32(0)) + score + d * both[j + 3, q]
        # In place, `max` compiles to a masked store, which is very slow on Zen 2 and 3.
        most, earlier = earlier, most
        for q in range(width):
            most[q] = max(earlier[q], shares[key, q])
    total = earlier
    total[:] = 0
    for key in range(count):
        for q in range(width):
            share = _exp2(shares[key, q] - most[q])
            shares[key, q] = share
            total[q] += share
    for q in range(width):
        total[q] = layout.real[q] / total[q]
    for key in range(count):
        votes = float32(0)
        for q in range(width):
            votes += shares[key, q] * total[q]
        layout.votes[key] = votes


@kernel
def _choose(votes: Array, chosen: Array) -> None:
    last = len(chosen) - 1
    for patch in range(len(votes)):
        if patch <= last or votes[patch] > votes[chosen[last]]:
            place = min(patch, last)
            while place > 0 and votes[patch] > votes[chosen[place - 1]]:
                chosen[place] = chosen[place - 1]
                place -= 1
            chosen[place] = patch


@kernel
def act(layout: Layout, brain: Brain, image: Array) -> None:
    """Sets `brain.actions` from a (C, 64 * 64) float32 image."""
    _project(layout, brain.filters, image)
    _vote(layout)
    _choose(layout.votes, layout.chosen)
    gates, weights, state, inputs = (
        layout.gates,
        brain.recurrent,
        brain.state,
        2 * len(layout.chosen),
    )
    cells = state.shape[1]
    for gate in range(4 * cells):
        gates[gate] = weights[inputs + cells, gate]
    for i in range(inputs + cells):
        value = layout.centres[layout.chosen[i // 2], i % 2] if i < inputs else state[0, i - inputs]
        for gate in range(uint64(len(gates))):
            gates[gate] += value * weights[i, gate]
    for i in range(len(brain.goal)):
        value = brain.goal[i]
        for gate in range(uint64(len(gates))):
            gates[gate] += value * weights[inputs + cells + 1 + i, gate]
    for cell in range(cells):
        gates[2 * cells + cell] *= 2  # tanh(x) is 2 sigmoid(2x) - 1.
    for gate in range(uint64(len(gates))):
        gates[gate] = _sigmoid(gates[gate])
    for cell in range(cells):
        fresh = gates[cell] * (float32(2) * gates[2 * cells + cell] - float32(1))
        state[1, cell] = gates[cells + cell] * state[1, cell] + fresh
        squashed = float32(2) * _sigmoid(float32(2) * state[1, cell]) - float32(1)
        state[0, cell] = gates[3 * cells + cell] * squashed
    for action in range(ACTIONS):
        total = brain.output[action, cells]
        for cell in range(cells):
            total += brain.output[action, cell] * state[0, cell]
        brain.actions[action] = np.tanh(total)
