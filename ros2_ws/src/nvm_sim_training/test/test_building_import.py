"""`nvm course import`, on a stair and a ramp whose measures are known, and on real buildings."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from programs import result_of
from pypcd4 import PointCloud

from nvm_perception.errors import InputError
from nvm_perception.geometry import quat_to_matrix, rotate_z
from nvm_sim_training.commands.course_import import ImportCourse
from nvm_sim_training.importing.buildings.rectangles import rectangles
from nvm_sim_training.terrain.builders import distances
from nvm_sim_training.terrain.course_file import read_course
from nvm_sim_training.terrain.profile import SPACING, ground_along, profile_of
from nvm_sim_training.terrain.stretches import stretches_of
from nvm_sim_training.terrain.survey import CELL, HEIGHT, survey

BUILDINGS = Path(__file__).parents[5] / "shared/data/buildings"
CLOUD = b"ply\nformat ascii 1.0\nelement vertex 9\n"
CLOUD += b"property float x\nproperty float y\nproperty float z\nend_header\n"
RISE, TREAD, SLOPE = 0.173, 0.28, 0.25
# Along x: a floor, five steps, a landing, a ramp down and a floor.
OUTLINE = [(-2, 0), *((TREAD * n, RISE * (n + up)) for n in range(5) for up in (0, 1))]
OUTLINE += [(3, 5 * RISE), (5, 5 * RISE - 2 * SLOPE), (7, 5 * RISE - 2 * SLOPE)]


def sheets(heading=0.0):
    """Open and of no thickness, with a wall along one side and faces that wind either way."""
    quads = [
        [(x0, -1, z0), (x1, -1, z1), (x1, 1, z1), (x0, 1, z0)]
        for (x0, z0), (x1, z1) in pairwise(OUTLINE)
    ]
    quads.append([(-2, 1, 0), (7, 1, 0), (7, 1, 2.5), (-2, 1, 2.5)])
    faces = 4 * np.arange(len(quads))[:, None, None] + [[0, 1, 2], [0, 3, 2]]
    vertices = rotate_z(np.reshape(quads, (-1, 3)), np.array(heading))
    return trimesh.Trimesh(vertices, faces.reshape(-1, 3), process=False)


def imported(file, **flags):
    result = ImportCourse(file=file, out=file.with_name("course.json"), **flags).run()
    return read_course(Path(result["out"])), result


def assert_measures_hold(course, heading=0.0, within=0.001):
    ends = rotate_z(np.array([[-1.5, 0, 0], [6.5, 0, 0]]), np.array(heading))
    heights = ground_along(replace(course, start=(*ends[0], heading), route=ends[1:, :2]))
    treads = TREAD * (np.arange(-1, 5) + 0.5)
    rises = np.diff(heights[((treads + 1.5) / SPACING).astype(int)])
    np.testing.assert_allclose(rises, RISE, atol=within)
    ramp = np.diff(heights[round(4.7 / SPACING) : round(6.3 / SPACING)]) / SPACING
    np.testing.assert_allclose(ramp, -SLOPE, atol=0.01)
    assert np.isfinite(heights).all()
    risers = -1.5 + SPACING * np.flatnonzero(np.diff(heights) > RISE / 2)
    np.testing.assert_allclose(risers, TREAD * np.arange(5), atol=0.02 + 10 * within)


@pytest.mark.parametrize(
    ("suffix", "degrees"), [("obj", 0), ("stl", 31), ("ply", 45), ("glb", 122), ("dae", -7)]
)
def test_a_mesh_keeps_its_rise_and_its_slope_at_any_heading(tmp_path, suffix, degrees):
    mesh, heading = sheets(np.radians(degrees)).subdivide(), np.radians(degrees)
    if suffix in ("glb", "dae"):  # These are y up.
        mesh.vertices = mesh.vertices[:, [0, 2, 1]] * (1, 1, -1)
    mesh.export(file := tmp_path / f"Lab 1.{suffix.upper()}", suffix)
    if suffix == "obj":  # As Notepad saves it, with a vertex on its first line.
        file.write_text(file.read_text().split("\n", 1)[1], "utf-8-sig", newline="\r\n")
    course, result = imported(file)
    assert_measures_hold(course, heading)
    assert result["boxes"] == len(OUTLINE) and result["problems"] == [] and result["length"] > 6


@pytest.mark.parametrize(("suffix", "degrees"), [("pcd", 0), ("ply", 31), ("mesh.ply", 70)])
def test_a_noisy_scan_with_holes_and_strays_keeps_them_too(tmp_path, suffix, degrees):
    rng, heading, file = (
        np.random.default_rng(degrees),
        np.radians(degrees),
        tmp_path / f"s.{suffix}",
    )
    if suffix == "mesh.ply":
        mesh = sheets(heading).subdivide_to_size(0.08, 20)
        mesh.merge_vertices()
        mesh.vertices += rng.normal(0, 0.004, mesh.vertices.shape)
        mesh.export(file)
    else:
        points = trimesh.sample.sample_surface(sheets(), 200_000, seed=0)[0]
        for x in (-1, 2.2, 4):
            points = points[np.hypot(points[:, 0] - x, points[:, 1]) > 0.25]
        strays = np.vstack(
            [rng.uniform((-2, -1, 0), (7, 1, 2.5), (200, 3)), [[900, 0, 0], [np.nan] * 3]]
        )
        points = np.vstack([points + rng.normal(0, 0.006, points.shape), strays])
        points = rotate_z(points, np.array(heading)).astype(np.float32)
        if suffix == "pcd":
            PointCloud.from_xyz_points(points).save(file)
        else:
            trimesh.PointCloud(points).export(file)
    course, result = imported(file)
    assert_measures_hold(course, heading, within=0.005)
    assert result["problems"] == [] and result["length"] > 6 and result["boxes"] < 3000


def test_a_scanned_pit_stays_open(tmp_path):
    points = np.random.default_rng(0).uniform((-2, -2, 0), (2, 2, 0.005), (60_000, 3))
    points[np.abs(points[:, :2]).max(1) < 0.4, 2] -= 0.6
    trimesh.PointCloud(points).export(file := tmp_path / "pit.ply")
    course, result = imported(file, start=("-1.3", "0", "0"), route=("1.3,0,0",))
    assert distances(course.oriented(), np.zeros((1, 3))).min() > 0.3 and result["length"] > 3


@pytest.mark.parametrize(("unit", "scale"), [("mm", 1000), ("cm", 100)])
def test_a_size_that_no_building_has_is_refused_with_its_likely_unit(tmp_path, unit, scale):
    sheets().apply_scale(scale).export(file := tmp_path / "lab.stl")
    with pytest.raises(
        InputError, match=rf"likely in {unit}: give --units {unit} \(9 by 2 by 2.5 m"
    ):
        imported(file)
    assert_measures_hold(imported(file, units=unit)[0])


def test_a_surveyed_building_on_its_side_is_set_up_and_brought_to_the_origin(tmp_path):
    mesh = sheets(np.pi / 2).apply_translation((500_000, 4_000_000, 0))
    mesh.vertices = mesh.vertices[:, [0, 2, 1]] * (1, 1, -1)
    mesh.export(file := tmp_path / "lab.obj")
    with pytest.raises(InputError, match="give --up y"):
        imported(file)
    course, result = imported(file, up="y", start=("500000", "3999999", "0"))
    assert result["origin"] == [500_000, 4_000_000, 0] and course.start[:3] == (0, -1, 0)
    assert_measures_hold(course, np.pi / 2)


def test_named_objects_become_glass_or_are_left_out_and_walls_alone_get_a_floor(tmp_path):
    boxes = {f"wall{y}": [(-2, y, 0), (6, y + 0.1, 2)] for y in (-1, 1)}
    boxes |= {f"end{x}": [(x, -1, 0), (x + 0.1, 1, 2)] for x in (-2, 6)}
    boxes |= {"Door": [(2, -1, 0), (2.04, 1, 2)], "Glass pane": [(5, -1, 0), (5.02, 1, 2)]}
    scene = trimesh.Scene({name: trimesh.creation.box(bounds=at) for name, at in boxes.items()})
    scene.export(file := tmp_path / "hall.glb")
    flags = {"up": "z", "start": ("0", "0", "0"), "route": ("4,0",)}
    with pytest.raises(InputError, match=r"no way .* give --leave-out Door"):
        imported(file, **flags)
    course, result = imported(file, leave_out=("door",), **flags)
    assert "one was added at z = 0.00" in result["warnings"][0] and result["length"] == 4
    np.testing.assert_allclose(course.oriented()[list(course.glass), 0], 5.01, atol=0.03)


def test_a_floor_map_lies_where_its_origin_says_and_its_unknown_is_solid(tmp_path):
    image = np.full((100, 160), 254, np.uint8)
    image[:70, 80], image[90:, :20] = (
        0,
        205,
    )  # A wall down from the top, and a corner at the origin.
    cv2.imwrite(str(tmp_path / "map.png"), image)
    about = "image: /a/map.png\nresolution: 0.05\norigin: [10, -20, 1.570796]\nfree_thresh: 0.25"
    (file := tmp_path / "map.yaml").write_text(about)
    places = ("--start", 6, -18, 0, "--route", "6,-13,0", "7,-18")
    result = result_of("course", "import", file, "--out", tmp_path / "map.json", *places)
    course = read_course(tmp_path / "map.json")
    solid = distances(
        course.oriented(), np.array([[6, -15.98, 1], [9.8, -19.5, 1], [9.2, -15.98, 1]])
    )
    assert (solid.min(0) == 0).tolist() == [True, True, False] and result["problems"] == []
    assert (
        course.route[:, 0].max() > 9 and (cv2.imread(str(tmp_path / "map.png"), 0) == image).all()
    )
    assert (quat_to_matrix(course.oriented()[:, 6:])[:, 2, 2] > 0.999).all()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.ply",
            b"ply\nformat ascii 1.0\nelement vertex 90000000\n",
            "90,000,000 points, and the",
        ),
        ("a.ply", b"ply\nelement vertex 9\nelement face 4000000\n", "4,000,000 triangles"),
        ("a.pcd", b"VERSION 0.7\nPOINTS 3\n", "cannot be read as PCD"),
        ("a.ply", CLOUD + b"0 0 0\n" * 4, "cut short, or damaged: it should hold 9 points"),
        ("a.ply", CLOUD + b"0 0 0\n0 0", "cut short"),
        ("a.glb", b"glTF\2\0\0\0", "cannot be read as GLB"),
        ("a.obj", b"# nothing\n", "no triangles and no points"),
        ("a.stl", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.yaml", b"image: a.pgm\nresolution: 0.05", "a.pgm cannot be read"),
        ("a.pgm", b"P5", "give the map's .yaml"),
        ("a.ifc", b"ISO-10303-21;", "must end in .glb"),
    ],
)
def test_a_file_that_is_too_large_or_damaged_is_refused(tmp_path, name, content, cause):
    (file := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        imported(file)
    assert list(tmp_path.iterdir()) == [file]


@given(arrays(np.int8, (7, 9), elements=st.integers(0, 2)))
def test_rectangles_hold_each_marked_cell_once_and_only_allowed_ones(cells):
    counts = np.zeros(cells.shape, int)
    for i, j, past_i, past_j in rectangles(cells == 2, cells > 0):
        counts[i:past_i, j:past_j] += 1
    assert (counts <= (cells > 0)).all() and counts[cells == 2].all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags", "length", "top"),
    [
        ("duplex_open.ply", {"start": ("4", "-2", "0"), "route": ("3.3,-2,3.1",)}, 18, 3.12),
        (
            "duplex.glb",
            {"start": ("4", "-2", "0"), "route": ("3.3,-2,3.1",), "leave_out": ("door",)},
            18,
            3.12,
        ),
        ("oxford_steps.pcd", {}, 2, 1.28),
        ("willow.dae", {}, 20, 0),
        ("depot.yaml", {}, 15, 0),
    ],
)
def test_a_real_building_has_a_clear_way_through_it(tmp_path, name, flags, length, top):
    if not BUILDINGS.is_dir():
        pytest.skip("needs ../shared/data/buildings")
    result = ImportCourse(file=BUILDINGS / name, out=tmp_path / "c.json", **flags).run()
    assert result["problems"] == [] and result["length"] > length and result["step"] < 0.22
    course = read_course(tmp_path / "c.json")
    assert course.heights[-1] == pytest.approx(top, abs=0.02)
    for stretch in stretches_of(course):  # What the trainer leaves out is not under its feet.
        whole = replace(course, start=stretch.start, route=stretch.route)
        np.testing.assert_allclose(ground_along(stretch), ground_along(whole), atol=0.02)
        low = stretch.path().min(0) - 1
        heights = survey(stretch, low, stretch.path().max(0) + 1).fields[..., HEIGHT] / 1000
        cells = ((profile_of(whole).points - low) / CELL).astype(int)
        assert (np.abs(heights[tuple(cells.T)] - ground_along(whole)) < 0.03).mean() > 0.9
