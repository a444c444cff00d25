"""Field training from end to end, at its smallest."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from nvm_control.odometry.odometry import FEATURES, HISTORY
from nvm_control.policy.policy import Policy
from nvm_perception.camera import Mount
from nvm_perception.depth.frames import Vision
from nvm_perception.files.configs import config_values, with_changes
from nvm_perception.geometry import compose
from nvm_perception.memory.network import camera_transforms
from nvm_sim_training.field import survey
from nvm_sim_training.field.actor import actor_network
from nvm_sim_training.field.bank import Bank
from nvm_sim_training.field.config import FieldConfig
from nvm_sim_training.field.export import export_field_policy, load_networks
from nvm_sim_training.field.head_start import ClassicTeacher
from nvm_sim_training.field.joystick import Joystick, Orders
from nvm_sim_training.field.maps import FINE, LATENT_SIZE
from nvm_sim_training.field.memory import FieldMemory
from nvm_sim_training.field.onboard import SCALES, TERMS
from nvm_sim_training.field.student import FieldStudent
from nvm_sim_training.field.teacher import FieldTeacher
from nvm_sim_training.mujoco.physics import Physics
from nvm_sim_training.terrain.approach import WIDE, floor
from nvm_sim_training.terrain.builders import block, course_of, moved, ramp, stairs
from nvm_sim_training.terrain.places import level_change, trench
from nvm_sim_training.terrain.places import step as step_course
from nvm_sim_training.training.checkpoint import load_checkpoint, shipped_field_run

TINY = {
    "robots": 8,
    "variants": 1,
    "head_start": 32,
    "terrains": dict.fromkeys(FieldConfig().terrains, 0) | {"building": 1, "room": 1},
    "hidden": [16],
    "ppo": {"rollout_steps": 10, "minibatches": 1},
    "handover": [0, 1],
    "memory_updates": {"count": 2, "batch": 2, "replay": 8},
}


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


def test_some_halts_are_long_enough_to_show_a_sagging_stance():
    torch.manual_seed(0)
    place, still = torch.zeros(400, 3), torch.zeros(400)
    orders = Orders(halts=0.1, backwards=0, free=0)
    joystick = Joystick(orders, bank_of(floor()), still.long(), place)
    halted = longest = still
    for _ in range(1000):
        halted = (halted + 0.02) * ~joystick.command(place, still, still).any(1)
        longest = longest.maximum(halted)
    assert 0 < (longest > 10).sum() < (longest > 0).sum() / 4


def test_lessons_bring_a_teacher_nearer_to_the_classic_one_on_stones():
    terrains = dict.fromkeys(FieldConfig().terrains, 0) | {"stones": 1}
    changes = {"terrains": terrains, "head_start": 0, "lessons": [0, 6000], "easiest": 1}
    teacher = FieldTeacher(with_changes(FieldConfig(), TINY | changes, "test"))
    env, classic = teacher.env, ClassicTeacher(teacher.env, "cpu")
    assert min(env.curriculum.levels().values()) >= 1

    def pupil():
        network, weights = actor_network([16]), teacher.state()["ppo"]["actor_state_dict"]
        network.load_state_dict({key: weights[f"mlp.{key}"] for key in network.state_dict()})
        return network

    untaught = pupil()
    for step in range(0, 6000, 80):
        env.robots.position[:, 0] = 0.6  # At the first stones, which it would never reach.
        figures = teacher.iterate(step)[1]
    inputs = env.observation["inputs"]
    before, after = ((n(inputs) - classic.actions(inputs)).norm() for n in (untaught, pupil()))
    assert after < 0.8 * before
    assert "loss/lessons" in figures and "loss/lessons" not in teacher.iterate(6000)[1]


def test_the_memory_puts_a_step_where_it_is():
    physics, vision = Physics(1, 1), Vision(frames=2)
    physics.set_course(0, course_of("step", level_change(0.75, 0.2)))
    poses = np.array([[[0, 0, 0.29, 1, 0, 0, 0], [-0.5, 0, 0.29, 1, 0, 0, 0]]], float)
    eyes = compose(poses[0], Mount().optical_pose())
    depth = torch.from_numpy(physics.render(np.array([0, 0]), eyes, vision.intrinsics, 3.0))
    transforms = torch.from_numpy(camera_transforms(poses, vision.mount))
    top, _, seen = FieldMemory(vision, 0.29).prepare(depth[None], transforms)[0][0, :, 24, 20:23].T
    x = FINE.centres()[:, 0, 0]
    assert not seen[x < -0.1].any()
    for cells, height in (((x > 0) & (x < 0.7), 0), ((x > 0.8) & (seen.numpy() > 0), 0.2)):
        assert cells.sum() > 2
        np.testing.assert_allclose(top[cells] / 4, height, atol=0.003)


def checkpoint_of(trainer):
    steps, _ = trainer.iterate(1)
    header = {"kind": trainer.kind, "config": config_values(trainer.config)}
    return header | {"effort": {"steps": steps, "cpu_seconds": 0}} | trainer.state()


@pytest.fixture(scope="module")
def student():
    config = with_changes(FieldConfig(), TINY, "test")
    return FieldStudent(config, checkpoint_of(FieldTeacher(config)))


def test_a_new_student_has_the_shipped_odometry_and_keeps_its_gait_until_the_handover():
    config = with_changes(FieldConfig(), TINY | {"handover": [100, 101]}, "test")
    student = FieldStudent(config, checkpoint_of(FieldTeacher(config)))
    shipped = load_networks(load_checkpoint(shipped_field_run("student"), "student"))[2]
    history = torch.randn(2, HISTORY, FEATURES)
    assert student.perception.odometry(history).equal(shipped.odometry(history))

    def gait():
        return student.state()["ppo"]["actor_state_dict"]["mlp.0.weight"].clone()

    before = gait()
    assert "memory/height_m" in student.iterate(0)[1]
    assert gait().equal(before)
    student.iterate(101)
    assert not gait().equal(before)


@pytest.mark.parametrize(("terrain", "pitch"), [("stairs_down", 15), ("ledge", 0)])
def test_a_level_camera_is_never_walked_down_stairs(terrain, pitch):
    terrains = dict.fromkeys(FieldConfig().terrains, 0) | {terrain: 1}
    changes = {"terrains": terrains, "pitches": [0, 0], "pitched_share": 1, "easiest": 1}
    config = with_changes(FieldConfig(), TINY | changes | {"head_start": 0}, "test")
    student = FieldStudent(config, checkpoint_of(FieldTeacher(config)))
    assert student._sight._cameras.pitch().tolist() == [pitch] * 8


def tensors_of(value, found, path=""):
    """Where every tensor of these objects lies in memory."""
    if isinstance(value, torch.Tensor):
        found[path] = value.data_ptr()
    elif type(value).__module__.startswith("nvm_sim_training.field") and id(value) not in found:
        found[id(value)] = None
        for name, part in vars(value).items():
            tensors_of(part, found, f"{path}.{name}")
    return found


@pytest.mark.slow
def test_a_step_can_be_recorded_for_a_gpu(student):
    """It may not read a tensor on the host, make one from the host's numbers, or replace one."""
    called = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            called.add(operation.overloadpacket.__name__)
            return operation(*args, **(kwargs or {}))

    before = tensors_of(student.env, {})
    with torch.no_grad(), Watch():
        student.env.step(torch.zeros(8, 12))
    assert "grid_sampler_2d" in called
    assert not called & {"_local_scalar_dense", "nonzero", "lift_fresh", "masked_select"}
    assert tensors_of(student.env, {}) == before


@pytest.mark.slow
def test_the_export_computes_what_training_does(student, tmp_path):
    checkpoint = checkpoint_of(student)
    export_field_policy(checkpoint, tmp_path)
    policy, (_, _, perception, actor) = Policy(tmp_path), load_networks(checkpoint)
    torch.manual_seed(0)
    poses = np.tile([0, 0, 0, 1.0, 0, 0, 0], (3, 10, 1))
    poses[..., 0] = -0.17 * np.arange(10)
    stack = 2 * torch.rand(3, 10, 64, 64), torch.tensor(camera_transforms(poses, Mount()))
    step = [0.3 * torch.randn(3, shape[1]) for shape in policy.actor.inputs.values()]
    assert policy.memory.latent_size == LATENT_SIZE
    for exported, trained, inputs in (
        (policy.memory, perception.memory, stack),
        (policy.actor, actor, step),
    ):
        errors = np.abs(exported(*(x.numpy() for x in inputs)) - trained(*inputs).detach().numpy())
        assert np.quantile(errors, 0.99) < 1e-3  # A point on a voxel's face may fall either way.


@pytest.mark.parametrize(("leg_odometry", "felt"), [(False, 1.0), (True, 0.0)])
def test_leg_odometry_hides_from_a_teacher_that_it_slides(leg_odometry, felt):
    terrains = dict.fromkeys(FieldConfig().terrains, 0) | {"flat": 1}
    changes = {"terrains": terrains, "head_start": 0, "leg_odometry": leg_odometry}
    changes["conditions"] = {"friction": [0.01, 0.01]}
    env = FieldTeacher(with_changes(FieldConfig(), TINY | changes, "test")).env
    with torch.no_grad():
        for step in range(40):
            if step == 25:
                env.robots.velocity[:, :2] = env.robots.rotation[:, :2, 0]  # 1 m/s ahead
            env.step(torch.zeros(env.count, 12))
    speeds = env.observation["inputs"][:, TERMS["velocity"].start] / SCALES["velocity"]
    assert speeds.median() == pytest.approx(felt, abs=0.25)
