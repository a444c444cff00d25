import multiprocessing
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from programs import ATTENTION_NAV, error_of, result_of

from attention_nav.agent.file import SHIPPED, read_agent
from attention_nav.evaluation import scores_of
from attention_nav.evolution.config import PRESETS, Search
from attention_nav.evolution.evolution import Evolution
from attention_nav.evolution.run import evolve
from attention_nav.evolution.workers import open_queue

SMALL = replace(PRESETS["maze"], population=20, seconds=4.0, episodes=2)


def evolved(evolution, generations, queue):
    for _ in range(generations):
        evolution.advance(queue)
    return evolution.agent().weights


@pytest.fixture(scope="module")
def alone():
    with open_queue(1) as queue:
        return queue, evolved(Evolution(SMALL), 4, queue)


@pytest.mark.slow
def test_neither_the_workers_nor_the_death_of_one_changes_the_result(alone):
    evolution = Evolution(SMALL)
    with open_queue(2) as queue:
        evolved(evolution, 2, queue)
        multiprocessing.active_children()[0].kill()
        np.testing.assert_array_equal(evolved(evolution, 2, queue), alone[1])


@pytest.mark.slow
def test_a_ray_cluster_gives_the_same_result(alone):
    pytest.importorskip("ray", reason="needs the extra `cluster`")
    if not os.environ.get("NVM_LOOPBACK_ONLY"):
        pytest.skip("Ray listens on every interface: this needs the network namespace of .ci/run")
    with open_queue(ray_address="local") as queue:
        np.testing.assert_array_equal(evolved(Evolution(SMALL), 4, queue), alone[1])


@pytest.mark.parametrize("search", [Search(groups=3), Search("full", cells=2, filter_modes=1)])
def test_a_resumed_run_equals_an_unbroken_one(alone, tmp_path, search):
    queue, unbroken = alone[0], Evolution(replace(SMALL, search=search))
    evolved(unbroken, 3, queue)
    unbroken.save(tmp_path / "c.npz")
    resumed = Evolution.load(tmp_path / "c.npz")
    np.testing.assert_allclose(evolved(resumed, 4, queue), evolved(unbroken, 4, queue), atol=1e-6)


@pytest.mark.slow
def test_evolution_raises_the_score(alone):
    evolution, queue = Evolution(replace(PRESETS["maze"], seconds=15.0)), alone[0]
    before = np.mean(scores_of(evolution.agent(), None, 60, queue))
    evolved(evolution, 60, queue)
    assert np.mean(scores_of(evolution.agent(), None, 60, queue)) > 1.5 * before + 1


@pytest.mark.slow
def test_fine_tuning_and_a_sweep_from_the_command_line(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "{generations: 2, population: 6, seconds: 3, rewards: {collision: -0.02}}"
    )
    shared, options = (
        ("--config", "c.yaml", "--workers", 1),
        {"program": ATTENTION_NAV, "cwd": tmp_path},
    )
    result_of("train", "--from", "maze", *shared, **options)
    change = read_agent(tmp_path / "runs/attention").weights - read_agent("maze").weights
    assert 0 < change.std() < 0.3 * read_agent("maze").weights.std()
    assert "--resume" in error_of("train", *shared, **options)
    sweep = ("sweep", "--presets", "C1", "S8", "--episodes", 1, *shared)
    assert result_of(*sweep, **options) == result_of(*sweep, **options)
    assert "| S8 | 3667 |" in (tmp_path / "runs/sweep/table.md").read_text()


def test_a_new_run_keeps_a_copy_of_the_agent_that_it_replaces(alone, tmp_path):
    shutil.copy(SHIPPED["colour"], tmp_path / "agent.json")
    for generations in (1, 2):
        evolve(Evolution(replace(SMALL, generations=generations)), tmp_path, alone[0], None)
    (copy,) = tmp_path.glob("agent.old-*.json")
    assert copy.read_bytes() == SHIPPED["colour"].read_bytes()


def test_the_node_needs_no_training_library():
    heavy = "{'torch', 'numba', 'mujoco', 'cma', 'pydantic'}"
    modules = (
        "attention_nav.nodes.attention_nav, nvm_control.nodes.a1_bridge, nvm_control.nodes.policy"
    )
    code = f"import sys, {modules}; sys.exit(str({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b"set()\n"
