"""A round's file, and the way that is made of its path."""

import json
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nvm_control.commands.round import ShowRound
from nvm_control.rounds.recorder import Chain, RoundRecorder
from nvm_control.rounds.round import Round
from nvm_control.rounds.senses import Moment, Senses
from nvm_control.rounds.way import SPACING, Way
from nvm_perception.camera import Intrinsics, Mount
from nvm_perception.errors import InputError
from nvm_perception.geometry import pose_matrix
from nvm_perception.mapping.placed_frame import PlacedFrame

SAMPLE = Path(__file__).parents[3] / "test_support/samples/round_1.nvm"


def round_along(places, heights=None, yaws=None, marks=None):
    chain, places = Chain(), np.asarray(places, complex)
    heights = np.zeros(len(places)) if heights is None else heights
    yaws = np.angle(np.gradient(places)) if yaws is None else yaws
    for step, pose in enumerate(zip(places, heights, yaws, strict=True)):
        chain.add(moment := Moment(step / 10, *pose, None, False))
        if step in (marks or {}):
            chain.mark(marks[step], moment)
    return chain.round(moment)


def lines(*corners):
    parts = [np.linspace(a, b, int(abs(b - a) / 0.04)) for a, b in pairwise(corners)]
    return np.concatenate(parts)


class Sliding(Senses):
    """Along x, with a wall always a metre ahead."""

    x, footing, ruling, trouble = 0.0, None, None, None

    def pose(self):
        return np.array([self.x, 0, 0, 1, 0, 0, 0])

    def frame(self):
        camera = pose_matrix(Mount((self.x, 0, 0), (0, 0, 0)).optical_pose())
        return PlacedFrame(
            np.ones((24, 32), "f4"), Intrinsics.from_fov(32, 24), camera, np.zeros(4)
        )

    def mode(self):
        return "walk"


def test_the_first_format_opens_whole():
    taught = Round.load(SAMPLE)
    assert taught.places == ["door", "küche"] and taught.is_closed
    assert taught.length == pytest.approx(11, abs=0.5)
    assert taught.place_at("küche")[:3] == pytest.approx([5.5, 0, 0], abs=0.1)
    x, y, _ = taught.walls().T
    assert ((np.abs(x - 1.55) < 0.1) & (np.abs(y) > 0.5) & (np.abs(y) < 1.2)).sum() > 20
    assert not ((x > 0) & (x < 6) & (np.abs(y) < 0.3)).any()


@given(st.lists(st.complex_numbers(max_magnitude=1.5), min_size=2, max_size=60), st.randoms())
@settings(max_examples=25, derandomize=True, deadline=None)
def test_a_file_gives_back_the_path_and_a_way_passes_every_place(tmp_path_factory, steps, random):
    places = np.cumsum([40 - 70j, *steps])
    marks = {random.randrange(len(places)): f"place {n}" for n in range(3)}
    taught = round_along(places, np.cumsum(places.real % 0.2), marks=marks)
    taught.save(file := tmp_path_factory.mktemp("round") / "a")
    again = Round.load(file)
    assert np.array_equal(again.path, taught.path) and again.marks == taught.marks
    way = Way.of(again)
    for (step, name), (same, point) in zip(sorted(marks.items()), way.marks, strict=True):
        assert same == name and abs(way.places[point] - (places[step] - places[0])) < 2 * SPACING


def test_a_way_drops_fidgets_and_knows_corners_stairs_and_backing():
    places = lines(0, 2, 1.8, 4, 4 + 4j, 4 + 2j)
    yaws = np.where(places.imag > 0, np.pi / 2, 0)
    way = Way.of(round_along(places, np.interp(places.real, (2.5, 3.3), (0, 0.5)), yaws))
    assert (np.diff(way.places.real) > -1e-3).all()
    assert way.places[way.corners] == pytest.approx([4], abs=0.1)
    assert way.places[way.firm] == pytest.approx([4 + 3.8j, 4 + 2j], abs=0.2)
    assert way.backwards[way.firm].tolist() == [False, True]
    assert way.places[way.uneven][[0, -1]] == pytest.approx([2.2, 3.6], abs=0.15)


def test_a_killed_recording_has_all_but_its_last_few_metres(tmp_path):
    robot = Sliding()
    recorder = RoundRecorder(robot, tmp_path / "a")
    recorder.mark("start")
    for step in range(200):
        robot.x = step / 20
        recorder.update(step / 10)
    kept = Round.load(tmp_path / "a")
    assert kept.places == ["start"] and recorder.length - 4 < kept.length < recorder.length
    robot.x = 0.0
    recorder.update(20.0)
    assert recorder.ended == "the odometry started again"
    assert Round.load(tmp_path / "a").length == pytest.approx(9.95, abs=0.01)


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "\x1b[2J", "x" * 81, 3])
def test_a_name_is_one_line_of_text(name):
    with pytest.raises(InputError, match="a place's name"):
        RoundRecorder(Sliding()).mark(name)


def test_a_name_is_found_however_it_is_typed():
    assert Round.load(SAMPLE).marks_named(" ku\u0308che ") == [1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda about: about.update(format=2), "format is 2; this release reads 1"),
        (lambda about: about.update(links=[]), "links must be a list"),
        (lambda about: about["links"][1].update(size=[10**6, 9]), "size must be"),
        (lambda about: about["links"][1].update(size=[9, 9]), "not of its stated size"),
        (lambda about: about["links"][1].update(packed=5), "submap is"),
        (lambda about: about["links"][1].update(rise=float("nan")), "rise has nan"),
        (lambda about: about["links"][1].update(shift=[300, 0]), "has a jump"),
        (lambda about: about["places"][0].update(point=10**5), "a place's point"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, change, cause):
    with zipfile.ZipFile(SAMPLE) as old, zipfile.ZipFile(tmp_path / "a", "w") as new:
        change(about := json.loads(old.read("round.json")))
        new.writestr("round.json", json.dumps(about))
        new.writestr("submaps.bin", old.read("submaps.bin"))
    with pytest.raises(InputError, match=cause):
        Round.load(tmp_path / "a")


def test_a_cut_damaged_or_missing_file_is_refused(tmp_path):
    whole = SAMPLE.read_bytes()
    for content in (b"", b"{}", whole[:-50], whole[:5000] + b"x" + whole[5001:]):
        (tmp_path / "a").write_bytes(content)
        with pytest.raises(InputError, match="is not a round, or is damaged"):
            Round.load(tmp_path / "a")
    with pytest.raises(InputError, match="No such file"):
        Round.load(tmp_path / "b")


def test_each_storey_has_a_panel_and_a_landing_has_none(tmp_path):
    places = lines(0, 12, 12 + 1.3j, 1.3j)
    heights = np.interp(np.arange(len(places)), (220, 280, 350, 410), (0, 1.5, 1.5, 3))
    assert round_along(places, heights).plan().heights == pytest.approx([0, 3], abs=0.1)
    command = ShowRound(file=SAMPLE, out=tmp_path / "a.png")
    assert "küche" in command.describe(command.run())
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
