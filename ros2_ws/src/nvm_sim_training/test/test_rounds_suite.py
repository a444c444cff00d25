"""The rounds suite: its buildings, its verdicts, and whole robots through it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from nvm_control.rounds.status import Visit
from nvm_sim_training.commands.evaluate import Evaluate
from nvm_sim_training.evaluation import judge
from nvm_sim_training.evaluation.benchmark import Trial
from nvm_sim_training.evaluation.round_trials import WRONG_ARRIVAL, Outing, repeat, teach, verdict
from nvm_sim_training.evaluation.rounds import Attempt, score_rounds
from nvm_sim_training.terrain.approach import floor
from nvm_sim_training.terrain.builders import block, course_of, distances
from nvm_sim_training.terrain.movers import person
from nvm_sim_training.terrain.offices import Errand, office_errand


@pytest.mark.parametrize("seed", range(6))
def test_a_building_keeps_the_benchmarks_rules(seed):
    errand = office_errand(np.random.default_rng(seed))
    taught, changed = errand.taught, errand.changed
    route = np.vstack([taught.start[:3], np.c_[taught.route, taught.heights]])
    assert 60 <= taught.length() <= 150 and (route[0] == route[-1]).all()
    assert np.count_nonzero(np.diff(route[:, 2])) >= 4 and len(errand.places) == 3
    knees = np.linspace(route[:-1], route[1:], 60).reshape(-1, 3) + np.array([0, 0, 0.35])
    before, after = (c.oriented()[list(c.untouchable)] for c in (taught, changed))
    assert distances(before, knees).min() > 0.39
    assert distances(after[-1:], knees).min() < 0.15
    assert (before != after[:-1]).any()
    assert sum(mover.person for mover in changed.movers) == 2 and not taught.movers


def test_a_verdict_goes_by_where_the_robot_truly_was():
    path = list(np.linspace((0, 0, 0.3), (10, 0, 0.3), 101))
    lesson, sure = Outing(path=path, places=[path[30], path[60]]), [Visit("", 0, 1, 0, True)] * 2
    assert verdict(lesson, lesson, sure) == ""
    for off, cause in (((0, 0.4, 0), "missed a place"), ((0, 0, 3), WRONG_ARRIVAL)):
        beside = Outing(path=list(np.add(path, off)), places=list(np.add(lesson.places, off)))
        assert verdict(lesson, beside, sure) == cause
    early = replace(lesson, places=[path[30], path[45]], cause="stopped")
    assert verdict(lesson, early, sure) == WRONG_ARRIVAL
    assert verdict(lesson, early, [sure[0], replace(sure[1], sure=False)]) == "stopped"
    assert verdict(replace(lesson, places=lesson.places[::-1]), lesson, []) == "missed a place"


@pytest.mark.slow
def test_a_repeat_that_touched_somebody_fails_though_it_finishes(monkeypatch):
    monkeypatch.setattr(judge, "leg_touches", lambda *_, feet_too: feet_too)
    walls = [block((2, 2.1), (-1, 1), (0, 1)), block((-1, 2), (1, 1.1), (0, 1))]
    task = {"route": np.array([(1.0, 0)]), "finish_x": 1, "movers": (person([(0, 9, 0)], 1),)}
    hall = course_of("hall", [floor(), *walls], **task)
    rng = np.random.default_rng(0)
    (lesson,) = teach(Trial(), [Errand.on(hall)], rng)
    lesson.seconds += 5  # Twice so short a walk may not cover the start.
    (again,) = repeat(Trial(), [hall], [lesson.round], rng, [lesson])
    score = score_rounds([Attempt(hall, lesson, again)])
    assert score["failures"] == {"a leg touched a person": 1}
    assert (score["success"], score["finished"], score["touches"]) == (0, 1, 1)


@pytest.mark.slow
def test_a_whole_robot_is_taught_a_route_and_repeats_it(tmp_path):
    walls = [[-1, y, 0, 3, y + 0.1, 1] for y in (-1.1, 1)] + [[3, -1, 0, 3.1, 1, 1]]
    course = {"format": 2, "terrain": "room", "boxes": [[-2, -2, -1, 4, 2, 0]], "walls": walls}
    (tmp_path / "room.json").write_text(json.dumps(course | {"route": [[1, 0], [2.2, 0]]}))
    where = {"courses": tmp_path / "room.json", "report": tmp_path / "out"}
    command = Evaluate(suite="rounds", episodes=1, **where)
    *_, result = command.run()
    score = result["terrains"]["rounds"]
    assert (score["success"], score["falls"], score["wrong_arrivals"]) == (100, 0, 0)
    assert score["path_error_rms"] < 0.15 and "of 1 rounds" in command.describe(result)
    assert "arrived at the end" in (tmp_path / "out/episodes.csv").read_text()
